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
  plan(chip, core, Core::Step::kLook, chip.now_ns);
}

void answer_doorbell(Chip& chip) {
  if (chip.doorbell.load() == 0) return;
  chip.doorbell.store(0);
  for (uint32_t core = 0; core < chip.info.core_count; ++core) rouse(chip, core);
  if (chip.devices != nullptr) rouse_devices(*chip.devices);
}

void rest(Chip& chip, uint32_t core) {
  chip.sleepers.add(core);
  if (chip.program.idle(chip.program.context, core) == 0) rouse(chip, core);
}

// Plays the first entry of the agenda. True if that leaves core 0 free, which is serve()'s
// business.
bool play_first(Chip& chip) {
  const Agenda::Entry entry = chip.agenda.take_first();
  chip.now_ns = std::max(chip.now_ns, entry.time_ns);
  if (entry.actor >= chip.info.core_count) {
    play_devices(*chip.devices, entry.actor - chip.info.core_count);
    return false;
  }
  const Core::Step step = chip.cores[entry.actor].step;
  if (step == Core::Step::kCall) {
    call_block(chip, entry.actor);
    return false;
  }
  if (step == Core::Step::kFinish) chip.program.finish(chip.program.context, entry.actor);
  if (entry.actor == 0) return true;
  if (!start_block(chip, entry.actor)) rest(chip, entry.actor);
  return false;
}

// With an empty agenda, only a deferred task's completion can come. Virtual time stands still.
void play_until_core_0_is_free(Chip& chip) {
  do {
    for (answer_doorbell(chip); chip.agenda.empty(); answer_doorbell(chip))
      platform::sleep_on(chip.doorbell, 0, platform::kForever);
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
  // Core 0 looks last, since a task that it takes holds up the orchestration.
  chip.agenda.add({time_ns, core == 0 && step == Core::Step::kLook ? UINT64_MAX : tie, core});
}

void play_until(Chip& chip, uint64_t time_ns) {
  answer_doorbell(chip);
  while (!chip.agenda.empty() && chip.agenda.first().time_ns <= time_ns) play_first(chip);
}

}  // namespace rondo::sim

namespace rondo::platform {

void serve(Chip& chip, const Goal& goal) {
  sim::take_the_stage(chip);
  chip.access_check.note_unseen_writes();
  sim::plan(chip, 0, sim::Core::Step::kLook, chip.now_ns);
  while (true) {
    sim::play_until_core_0_is_free(chip);
    // Asking costs no virtual time, so it is always asked as if core 0 had time to spare.
    if (goal.reached(goal.context, true)) return;
    if (sim::start_block(chip, 0)) continue;
    if (goal.reached(goal.context, true)) return;
    sim::rest(chip, 0);
  }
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
