// Making and ending the chip.
#include "sim/chip.h"

#include "onboard/spawn.h"

namespace rondo::platform {
namespace {

// In each cube, the matrix cores come first.
bool lay_out(Chip& chip) {
  const sim::Options& options = chip.options;
  const uint32_t count = options.core_count;
  if (!chip.core_infos.create(chip.allocator, count) || !chip.cores.create(chip.allocator, count) ||
      !chip.cube_starts.create(chip.allocator, options.cubes + 1)) {
    return false;
  }
  const uint32_t per_cube = options.matrix_cores_per_cube + options.vector_cores_per_cube;
  for (uint32_t core = 0; core < count; ++core) {
    CoreInfo& info = chip.core_infos[core];
    info = {core * options.cubes / count, RONDO_CORE_ANY};
    if (per_cube != 0)
      info.kind =
          core % per_cube < options.matrix_cores_per_cube ? RONDO_CORE_MATRIX : RONDO_CORE_VECTOR;
    chip.cube_starts[info.cube + 1] = core + 1;
    chip.cores[core].chip = &chip;
    chip.cores[core].index = core;
  }
  chip.info = {.core_count = count,
               .cube_count = options.cubes,
               .cores = chip.core_infos.data(),
               .has_kinds = per_cube != 0,
               .runs_inline = sim::Adversary::takes_shortcuts(options.seed),
               .sleeper_count = &chip.sleeper_count,
               .is_modelled = true,
               .cores_take_turns = true,
               .is_seeded = options.seed != 0};
  if (!chip.agenda.create(chip.allocator, count) ||
      !chip.sleepers.create(chip.allocator, {chip.core_infos.data(), count})) {
    return false;
  }
  for (uint32_t core = 1; core < count; ++core) chip.sleepers.add(core);
  chip.sleeper_count.store(count - 1);
  return true;
}

}  // namespace

const char* name() { return "sim"; }

Status create_chip(const rondo_worker_options& options, const Allocator& allocator, Chip** out,
                   rondo_error* error) {
  Chip* chip = count_forks() ? allocator.create<Chip>(allocator) : nullptr;
  if (chip == nullptr)
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the modelled chip");
  Status status = chip->options.read(options, allocator, error);
  if (status == RONDO_OK && !lay_out(*chip))
    status =
        fail(error, RONDO_OUT_OF_MEMORY, "out of memory for %u cores", chip->options.core_count);
  if (status != RONDO_OK) {
    allocator.destroy(chip);
    return status;
  }
  chip->epoch = process_epoch();
  chip->thread_options = ThreadOptions::of(options);
  chip->may_have_driver = chip->info.core_count > 1 || options.level != RONDO_LEVEL_CHIP;
  *out = chip;
  return RONDO_OK;
}

const ChipInfo& chip_info(const Chip& chip) { return chip.info; }

Status start_cores(Chip& chip, const CoreProgram& program, rondo_error* /*error*/) {
  chip.program = program;
  return RONDO_OK;
}

Status start_driver(Chip& chip, void (*body)(void*), void* context) {
  if (!chip.may_have_driver) return RONDO_UNSUPPORTED;
  return chip.drivers.start(chip.allocator, chip.thread_options, nullptr, body, context);
}

void stop_cores(Chip& chip) {
  if (chip.epoch != process_epoch()) return;
  chip.drivers.join_all();
  for (sim::Core& core : chip.cores) core.coroutine.stop();
}

void destroy_chip(Chip* chip) {
  if (chip == nullptr) return;
  chip->drivers.forget_all(chip->allocator);
  chip->allocator.destroy(chip);
}

void begin_run(Chip& chip, const Caller* starter) { chip.core_zero.begin_run(starter); }

void end_run(Chip& chip) { chip.core_zero.end_run(); }

void share_cores(Chip& /*chip*/, const OtherRuns& /*runs*/) {}
uint32_t core_of_thread(const Chip& /*chip*/, uintptr_t /*thread*/) { return 0; }
bool move_to_core_zero(const Chip& /*chip*/, ProcessorMask& /*before*/) { return false; }
void move_back(const ProcessorMask& /*before*/) {}

bool is_core_thread(const Chip& chip, uintptr_t thread) {
  return std::any_of(chip.cores.begin(), chip.cores.end(),
                     [&](const sim::Core& core) { return core.coroutine.thread_id() == thread; });
}

}  // namespace rondo::platform
