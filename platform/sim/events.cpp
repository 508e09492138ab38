// The event loop, and the waking of cores.
#include "sim/device_state.h"

namespace rondo::sim {
namespace {

uint64_t draw_tie(Chip& chip) {
  return chip.adversary.is_seeded() ? chip.adversary.draw() >> 1 : ++chip.entry_count;
}

void rouse(Chip& chip, uint32_t core) {
  if (!chip.sleepers.has(core)) return;
  chip.sleepers.remove(core);
  chip.sleeper_count.fetch_sub(1);
  plan(chip, core, Core::Step::kLook, chip.now_ns);
}

void answer_doorbell(Chip& chip) {
  if (chip.doorbell.load() == 0) return;
  chip.doorbell.store(0);
  for (uint32_t core = 0; core < chip.info.core_count; ++core) {
    rouse(chip, core);
    if (chip.cores[core].barrier != nullptr) end_wait(chip, core);
  }
  if (chip.devices != nullptr) rouse_devices(*chip.devices);
}

void count_as_sleeper(Chip& chip, uint32_t core) {
  chip.sleepers.add(core);
  chip.sleeper_count.fetch_add(1);
}

// Core 0 naps only for what happens in wall time, which is looked after once the agenda is empty.
void rest(Chip& chip, uint32_t core) {
  const uint64_t patience_ns = chip.program.idle(chip.program.context, core);
  if (patience_ns == 0) {
    rouse(chip, core);
  } else if (patience_ns != platform::kForever && core != 0) {
    chip.napper = core;
    chip.alarm_ns = chip.pacing_ns + patience_ns;
  }
}

void check_spinners(Chip& chip) {
  for (Core& core : chip.cores) {
    if (core.spin_goal == nullptr || !core.spin_goal->reached(core.spin_goal->context, true))
      continue;
    core.spin_goal = nullptr;
    --chip.spinner_count;
    plan(chip, core.index, Core::Step::kGoOn, chip.now_ns);
  }
}

// True if that lets the code on top of the player's stack go on: that of core 0, or of the core
// that has buried it.
bool play_core(Chip& chip, uint32_t index) {
  Core& core = chip.cores[index];
  if (core.step == Core::Step::kDrag || core.step == Core::Step::kCall) {
    (core.step == Core::Step::kDrag ? drag_block : call_block)(chip, index);
    return false;
  }
  if (core.step == Core::Step::kFinish) end_block(chip, index);
  if (core.is_on_coroutine) {
    resume(chip, index);
  } else if (index == chip.burying_core) {
    return true;
  } else if (index == 0) {
    stand_in_for_core_0(chip);
  } else if (core.step == Core::Step::kRest) {
    count_as_sleeper(chip, index);
    rest(chip, index);
  } else if (!start_block(chip, index)) {
    count_as_sleeper(chip, index);
    // A core that cannot follow its list stays away, and the others take its tasks over.
    if (!chip.run.has_own_list(chip.run.context, index)) rest(chip, index);
  }
  return false;
}

// The same for the first entry of the agenda.
bool play_first(Chip& chip) {
  const Agenda::Entry entry = chip.agenda.take_first();
  chip.now_ns = std::max(chip.now_ns, entry.time_ns);
  bool goes_on = false;
  if (entry.actor >= chip.info.core_count) {
    play_devices(*chip.devices, entry.actor - chip.info.core_count);
  } else {
    goes_on = play_core(chip, entry.actor);
  }
  if (chip.spinner_count != 0) check_spinners(chip);
  return goes_on;
}

// With an empty agenda, only the end of a spinner's patience or a deferred task's completion can
// come. Virtual time stands still.
void play_until_own_turn(Chip& chip) {
  do {
    for (answer_doorbell(chip); chip.agenda.empty(); answer_doorbell(chip)) {
      if (chip.spinner_count == 0) {
        const uint64_t patience_ns = chip.run.stands_still(chip.run.context);
        if (chip.agenda.empty()) platform::sleep_on(chip.doorbell, 0, patience_ns);
      } else {
        advance_pacing(chip, tuning::kDrainPatienceNs);
        check_spinners(chip);
      }
    }
  } while (!play_first(chip));
}

}  // namespace

bool ring_if_outside(Chip& chip) {
  if (chip.player.load(std::memory_order_relaxed) == platform::thread_id()) return false;
  if (chip.doorbell.exchange(1) == 0) platform::wake_all(chip.doorbell);
  return true;
}

void plan_actor(Chip& chip, uint32_t actor, uint64_t time_ns) {
  chip.agenda.add({time_ns, draw_tie(chip), actor});
}

void plan(Chip& chip, uint32_t core, Core::Step step, uint64_t time_ns) {
  chip.cores[core].step = step;
  const uint64_t tie = draw_tie(chip);
  // Core 0 looks last, since a task that it takes holds up the orchestration. A block drags on
  // last, so that whoever its dragging has woken acts first.
  const bool is_last = (core == 0 && step == Core::Step::kLook) || step == Core::Step::kDrag;
  chip.agenda.add({time_ns, is_last ? UINT64_MAX - core : tie, core});
}

void advance_pacing(Chip& chip, uint64_t ns) {
  chip.pacing_ns += ns;
  if (chip.pacing_ns < chip.alarm_ns) return;
  chip.alarm_ns = platform::kForever;
  rouse(chip, chip.napper);
}

void wait_in_place(Chip& chip, uint32_t index) {
  if (chip.cores[index].coroutine_is_here()) {
    chip.cores[index].coroutine.pause();
    return take_the_stage(chip);
  }
  if (index != 0) chip.burying_core = index;
  if (index != 0 && chip.is_submitting) stand_in_for_core_0(chip);
  play_until_own_turn(chip);
}

void end_wait(Chip& chip, uint32_t index) {
  chip.cores[index].barrier = nullptr;
  plan(chip, index, Core::Step::kGoOn, chip.now_ns);
}

void play_until(Chip& chip, uint64_t time_ns) {
  answer_doorbell(chip);
  chip.is_submitting = true;
  while (chip.is_submitting && !chip.agenda.empty() && chip.agenda.first().time_ns <= time_ns)
    play_first(chip);
  // Something has stood in for core 0, which goes on only when that has ended.
  if (!std::exchange(chip.is_submitting, false)) play_until_own_turn(chip);
}

}  // namespace rondo::sim

namespace rondo::platform {

void serve(Chip& chip, const Goal& goal) {
  sim::take_the_stage(chip);
  chip.access_check.note_unseen_writes();
  sim::plan(chip, 0, sim::Core::Step::kLook, chip.now_ns);
  while (true) {
    sim::play_until_own_turn(chip);
    // Asking costs no virtual time, so it is always asked as if core 0 had time to spare.
    if (goal.reached(goal.context, true)) return;
    if (sim::start_block(chip, 0)) continue;
    // It counts as a sleeper before it asks, so that another thread that meets the goal rings.
    chip.sleeper_count.fetch_add(1);
    if (goal.reached(goal.context, true)) {
      chip.sleeper_count.fetch_sub(1);
      return;
    }
    chip.sleepers.add(0);
    sim::rest(chip, 0);
  }
}

void spin_until(Chip& chip, uint32_t core, const Goal& goal) {
  chip.cores[core].spin_goal = &goal;
  ++chip.spinner_count;
  sim::wait_in_place(chip, core);
}

bool wake_one(Chip& chip, uint32_t cube, uint32_t kind) {
  if (sim::ring_if_outside(chip)) return false;
  const uint32_t first = cube == kAnyCube ? 0 : chip.cube_starts[cube];
  const uint32_t end = cube == kAnyCube ? chip.info.core_count : chip.cube_starts[cube + 1];
  // Core 0 last: it may leave to go on with the orchestration.
  const uint32_t lowest = std::max(first, 1U);
  const auto from =
      lowest + static_cast<uint32_t>((chip.adversary.draw() >> 32) * (end - lowest) >> 32);
  uint32_t core = chip.sleepers.find(from, end, kind);
  if (core == sim::Sleepers::kNone) core = chip.sleepers.find(lowest, from, kind);
  if (core == sim::Sleepers::kNone) core = chip.sleepers.find(first, lowest, kind);
  if (core == sim::Sleepers::kNone) return false;
  sim::rouse(chip, core);
  return true;
}

void wake_core(Chip& chip, uint32_t core) {
  if (!sim::ring_if_outside(chip)) sim::rouse(chip, core);
}

}  // namespace rondo::platform
