// How a core works, sleeps and is woken. The board wakes all processors at once, so one that finds
// itself still marked as asleep goes back to sleep.
#include <bit>

#include "bare/chip.h"
#include "base/checked.h"

namespace rondo::platform {
namespace {

// False if it was awake.
bool rouse(Chip& chip, uint32_t core) {
  const uint32_t bit = uint32_t{1} << core;
  if ((chip.asleep.fetch_and(~bit) & bit) == 0) return false;
  rondo_bare_board.wake();
  return true;
}

// Sleeps unless there is work. The goal is asked once the core counts as a sleeper, and its answer
// is returned.
bool rest(Chip& chip, uint32_t core, const Goal& goal) {
  const uint32_t bit = uint32_t{1} << core;
  chip.asleep.fetch_or(bit);
  const bool reached = goal.reached(goal.context, true);
  if (const uint64_t patience_ns = reached ? 0 : chip.program.idle(chip.program.context, core)) {
    const uint64_t deadline_ns = saturating_add(now_ns(), patience_ns);
    while ((chip.asleep.load() & bit) != 0 && now_ns() < deadline_ns)
      rondo_bare_board.wait(deadline_ns);
  }
  chip.asleep.fetch_and(~bit);
  return reached;
}

void work_until(Chip& chip, uint32_t core, const Goal& goal) {
  const CoreProgram& program = chip.program;
  while (true) {
    if (program.start(program.context, core)) {
      program.finish(program.context, core);
      if (goal.reached(goal.context, false)) return;
    } else if (rest(chip, core, goal)) {
      return;
    }
  }
}

// The chip that this processor is now a core of, or null.
Chip* join_a_chip() {
  const ProcessList<Chip> chips;
  for (Chip* chip = chips.first(); chip != nullptr; chip = chip->next_in_process) {
    if (!is_core_thread(*chip, thread_id()) || !chip->is_working.load()) continue;
    chip->joined_count.fetch_add(1);
    return chip;
  }
  return nullptr;
}

// What processors without a chip sleep on. Sequentially consistent.
std::atomic<uint32_t> offer_count{0};

}  // namespace

void offer_work() {
  offer_count.fetch_add(1);
  rondo_bare_board.wake();
}

void serve(Chip& chip, const Goal& goal) { work_until(chip, 0, goal); }

bool wake_one(Chip& chip, uint32_t cube, uint32_t /*kind*/) {
  // Core 0 last: it may leave to go on with the orchestration.
  for (uint32_t core = chip.info.core_count; core-- > 0;) {
    if ((cube == kAnyCube || chip.cores[core].cube == cube) && rouse(chip, core)) return true;
  }
  return false;
}

void wake_core(Chip& chip, uint32_t core) { rouse(chip, core); }

void await_gang(Chip& /*chip*/, uint32_t /*core*/, std::atomic<uint32_t>& word, uint32_t expected) {
  while (word.load() == expected) sleep_on(word, expected, kForever);
}

void signal_gang(Chip& /*chip*/, std::atomic<uint32_t>& word) { wake_all(word); }

}  // namespace rondo::platform

rondo_status rondo_bare_become_core(rondo_error* error) {
  using namespace rondo::platform;
  RONDO_TRY(check_board(error));
  const uint32_t processor = this_processor();
  if (processor == 0 || processor >= processor_count()) {
    return rondo::fail(error, RONDO_INVALID_STATE,
                       "processor %u cannot become a core: only those above 0 and below "
                       "processor_count (%u) can",
                       processor, processor_count());
  }
  const auto has_stopped = [](void* chip, bool /*idle*/) {
    return !static_cast<Chip*>(chip)->is_working.load();
  };
  while (true) {
    const uint32_t offers = offer_count.load();
    if (Chip* chip = join_a_chip()) {
      const uint32_t earlier = chip->processors & ((uint32_t{1} << processor) - 1);
      work_until(*chip, 1 + static_cast<uint32_t>(std::popcount(earlier)), {chip, has_stopped});
      chip->joined_count.fetch_sub(1);
      rondo_bare_board.wake();
    }
    while (offer_count.load() == offers) sleep_on(offer_count, offers, kForever);
  }
}
