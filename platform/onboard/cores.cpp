// How a core works, spins, sleeps and is woken.
//
// No wake-up is lost: a core counts itself a sleeper and then looks for work, while whoever adds
// work publishes it and then looks for sleepers, all with sequentially consistent operations.
#include "base/cpu.h"
#include "onboard/chip.h"

namespace rondo::platform {
namespace {

// Spins in lengthening pauses. Every look at a busy core's queue costs that core a cache miss, so
// looking seldom is faster for both, and lets work gather into batches.
class Spinner {
 public:
  explicit Spinner(uint64_t budget_ns) : budget_ns_(budget_ns) {}

  // False once the budget is spent.
  bool pause() {
    uint64_t now = now_ns();
    if (began_ns_ == 0) began_ns_ = now;
    const uint64_t spun = now - began_ns_;
    if (spun >= budget_ns_) return false;
    for (const uint64_t until = now + std::clamp<uint64_t>(spun / 2, 100, 250); now < until;
         now = now_ns())
      relax();
    return true;
  }

  void reset() { began_ns_ = 0; }

 private:
  uint64_t budget_ns_;
  uint64_t began_ns_ = 0;
};

bool clear_asleep(Chip& chip, CoreThread& core) {
  if (core.asleep.load() == 0 || core.asleep.exchange(0) == 0) return false;
  chip.sleeper_count.fetch_sub(1);
  return true;
}

bool rouse(Chip& chip, uint32_t core) {
  if (!clear_asleep(chip, chip.threads[core])) return false;
  wake_all(chip.threads[core].asleep);
  return true;
}

// Sleeps unless there is work or `is_over()`. False if it only slept out its time.
template <class Predicate, class Action>
bool rest(Chip& chip, uint32_t core, Predicate is_over, Action before_sleep) {
  CoreThread& self = chip.threads[core];
  chip.sleeper_count.fetch_add(1);
  self.asleep.store(1);
  const uint64_t patience_ns = is_over() ? 0 : chip.program.idle(chip.program.context, core);
  if (patience_ns != 0) {
    before_sleep();
    sleep_on(self.asleep, 1, patience_ns);
  }
  return !clear_asleep(chip, self) || patience_ns == 0;
}

// Runs tasks until none is ready. False if there was none.
bool run_ready_tasks(const CoreProgram program, uint32_t core, const RunGate::Pass& pass) {
  if (!program.start(program.context, core)) return false;
  if (pass.spans_runs()) {
    do {
      program.finish(program.context, core);
      pass.restore_float_mode();
    } while (program.start(program.context, core));
  } else {
    do program.finish(program.context, core);
    while (program.start(program.context, core));
  }
  return true;
}

}  // namespace

void work(Chip& chip, uint32_t core) {
  Spinner spinner(chip.spin_ns);
  RunGate::Pass pass(chip.gate);
  const auto is_stopping = [&] { return chip.stopping.load(); };
  while (!is_stopping()) {
    if (pass.renew() && run_ready_tasks(chip.program, core, pass)) spinner.reset();
    const OtherRuns* const others = kIsMinimal ? nullptr : chip.other_runs.load();
    if (others != nullptr && others->may_have_work(others->context, core)) {
      pass.give_up();
      if (others->work(others->context, core)) spinner.reset();
    }
    if (!spinner.pause() && rest(chip, core, is_stopping, [&] { pass.give_up(); })) spinner.reset();
  }
}

void serve(Chip& chip, const Goal& goal) {
  const CoreProgram program = chip.program;
  Spinner spinner(chip.spin_ns);
  bool reached = false;
  while (!reached) {
    const bool ran = program.start(program.context, 0);
    if (ran) {
      program.finish(program.context, 0);
      spinner.reset();
    }
    reached = goal.reached(goal.context, !ran);
    if (!ran && !reached && !spinner.pause()) {
      rest(
          chip, 0, [&] { return reached = goal.reached(goal.context, true); }, [] {});
      spinner.reset();
    }
  }
}

bool wake_one(Chip& chip, uint32_t cube, uint32_t /*kind*/) {
  // Core 0 last: it may leave to go on with the orchestration.
  for (uint32_t turn = 1; turn <= chip.info.core_count; ++turn) {
    const uint32_t core = turn == chip.info.core_count ? 0 : turn;
    if ((cube == kAnyCube || chip.cores[core].cube == cube) && rouse(chip, core)) return true;
  }
  return false;
}

void wake_core(Chip& chip, uint32_t core) { rouse(chip, core); }

void await_gang(Chip& chip, uint32_t /*core*/, std::atomic<uint32_t>& word, uint32_t expected) {
  Spinner spinner(chip.spin_ns);
  // Sequentially consistent with the gang's change of `word` and the load in signal_gang().
  while (word.load() == expected) {
    if (spinner.pause()) continue;
    chip.gang_sleeper_count.fetch_add(1);
    sleep_on(word, expected, kForever);
    chip.gang_sleeper_count.fetch_sub(1);
  }
}

void signal_gang(Chip& chip, std::atomic<uint32_t>& word) {
  if (chip.gang_sleeper_count.load() != 0) wake_all(word);
}

}  // namespace rondo::platform
