// A run's beginning and end, and the orchestration's share of virtual time.
#include <cinttypes>
#include <cstdio>

#include "sim/device_state.h"

namespace rondo::platform {
namespace {

bool skips_inference(const Submitted& submitted) {
  if (submitted.manual_scope != 0) return true;
  for (const rondo_task& member : submitted.members) {
    for (const rondo_arg& arg : std::span(member.args.tensors, member.args.tensor_count)) {
      if ((arg.access & RONDO_NO_DEP) != 0) return true;
    }
  }
  return false;
}

void report_utilisation(const Chip& chip, rondo_run_stats& stats) {
  const sim::Options& options = chip.options;
  const uint32_t core_counts[] = {options.core_count, options.cubes * options.matrix_cores_per_cube,
                                  options.cubes * options.vector_cores_per_cube};
  double busy_ns[sim::kKindCount] = {};
  for (uint32_t kind = 0; kind < sim::kKindCount; ++kind) {
    busy_ns[kind] = static_cast<double>(chip.busy_ns[kind]);
    if (kind != RONDO_CORE_ANY) busy_ns[RONDO_CORE_ANY] += busy_ns[kind];
  }
  for (uint32_t kind = 0; kind < sim::kKindCount; ++kind) {
    const double offered_ns = static_cast<double>(chip.now_ns) * core_counts[kind];
    stats.utilisation[kind] = offered_ns == 0 ? 0 : busy_ns[kind] / offered_ns;
  }
}

}  // namespace

void begin_modelled_run(Chip& chip, const ModelledRun& run) {
  sim::take_the_stage(chip);
  chip.run = run;
  chip.now_ns = chip.pacing_ns = chip.entry_count = 0;
  chip.alarm_ns = kForever;
  chip.has_nested = false;
  std::fill_n(chip.busy_ns, sim::kKindCount, 0);
  chip.doorbell.store(0);
  chip.adversary.begin_run(chip.options.seed);
  chip.access_check.begin_run();
  chip.scope_check.forget();
  if (chip.devices != nullptr) sim::rouse_devices(*chip.devices);
}

void end_modelled_run(Chip& chip, rondo_run_stats* stats, rondo_error* failed) {
  if (stats != nullptr) report_utilisation(chip, *stats);
  // Whatever was woken for nothing goes back to sleep, so that the next run starts afresh.
  const uint64_t end_ns = chip.now_ns;
  sim::play_until(chip, kForever);
  chip.now_ns = end_ns;
  chip.player.store(0, std::memory_order_relaxed);  // See take_the_stage().
  if (failed == nullptr) return;
  char seed[32];
  (void)std::snprintf(seed, sizeof seed, "seed %" PRIu64 ": ", chip.options.seed);
  // A child's message has it already, and must stay whole.
  if (std::strstr(failed->message, seed) == nullptr) prefix(failed, failed->status, "%s", seed);
}

uint64_t device_now_ns(const Chip& chip) { return chip.now_ns; }

uint64_t pacing_now_ns(const Chip& chip) { return chip.pacing_ns; }

void note_submit(Chip& chip, const Submitted& submitted) {
  sim::take_the_stage(chip);
  if (chip.adversary.is_seeded())
    chip.is_hand_ordered =
        (submitted.id != 1 && chip.is_hand_ordered) || skips_inference(submitted);
  if (chip.options.check) {
    chip.access_check.note_submit(submitted);
    chip.scope_check.note_submit(submitted);
  }
  uint64_t end_ns = saturating_add(chip.now_ns, chip.options.submit_ns);
  const bool dawdles = chip.adversary.dawdles() && !chip.agenda.empty();
  if (dawdles) end_ns = std::max(end_ns, chip.agenda.first().time_ns);
  if (dawdles || !chip.adversary.lags()) sim::play_until(chip, end_ns);
  chip.run.leave_kernels(chip.run.context);
  chip.now_ns = std::max(chip.now_ns, end_ns);
}

void note_alloc(Chip& chip, std::span<std::byte> memory, bool is_marked) {
  if (chip.options.check) chip.access_check.note_alloc(memory, is_marked);
}

void note_wait(Chip& chip, const rondo_tensor& tensor, uint32_t access) {
  if (chip.options.check) chip.scope_check.note_wait(tensor, access);
}

uint64_t seeded_choice(const Chip& chip, uint64_t key) {
  return chip.options.seed == 0 ? 0 : sim::scramble(sim::scramble(chip.options.seed, 1), key);
}

}  // namespace rondo::platform
