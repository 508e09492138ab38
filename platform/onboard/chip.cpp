// Making the chip, and starting and joining its threads.
#include "onboard/chip.h"

#include "base/tuning.h"
#include "onboard/placement.h"
#include "onboard/topology.h"

namespace rondo::platform {
namespace {

// This platform has no settings of its own, and must not ignore another's.
Status check_platform_options(const char* text, rondo_error* error) {
  if (text == nullptr) return RONDO_OK;
  const auto skip_blanks = [](const char* at) { return at + std::strspn(at, " \t\r\n"); };
  const char* at = skip_blanks(text);
  if (*at == '\0') return RONDO_OK;
  if (*at == '{' && *(at = skip_blanks(at + 1)) == '}' && *skip_blanks(at + 1) == '\0')
    return RONDO_OK;
  return fail(error, RONDO_INVALID_ARGUMENT,
              "platform_options is not an empty JSON object, and the onboard platform has no "
              "options: %.300s",
              text);
}

void* run_core(void* context) {
  const CoreThread& self = *static_cast<CoreThread*>(context);
  Chip& chip = *self.chip;
  name_this_thread("rondo-core");
  move_thread(chip.pins ? only_processor(self.processor) : chip.allowed);
  chip.thread_options.announce(self.core, true);
  if (chip.thread_options.on_thread != nullptr && chip.starting_count.fetch_sub(1) == 1)
    wake_all(chip.starting_count);
  work(chip, self.core);
  chip.thread_options.announce(self.core, false);
  return nullptr;
}

}  // namespace

Status create_chip(const rondo_worker_options& options, const Allocator& allocator, Chip** out,
                   rondo_error* error) {
  RONDO_TRY(check_platform_options(options.platform_options, error));
  Vector<Processor> processors(allocator);
  ProcessorMask allowed = allowed_processors();
  if (options.processors != nullptr)
    RONDO_TRY(mask_of_given({options.processors, options.core_count}, allowed, error));
  if (!count_forks() || !list_processors(allowed, processors)) {
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the list of processors");
  }
  const uint32_t usable =
      std::min(static_cast<uint32_t>(processors.size()), cgroup_processor_limit(""));
  const uint32_t core_count = options.core_count != 0 ? options.core_count : usable;
  if (options.cube_count > core_count) {
    return fail(error, RONDO_INVALID_ARGUMENT, "cube_count %u is above the core count of %u",
                options.cube_count, core_count);
  }
  Chip* chip = allocator.create<Chip>();
  if (chip == nullptr || !chip->cores.create(allocator, core_count) ||
      !chip->threads.create(allocator, core_count)) {
    allocator.destroy(chip);
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for %u cores", core_count);
  }
  chip->allocator = allocator;
  chip->epoch = process_epoch();
  chip->spin_ns = core_count > usable ? tuning::kCrowdedIdleSpinNs : tuning::kIdleSpinNs;
  chip->thread_options = ThreadOptions::of(options);
  chip->allowed = allowed;
  chip->pins_core_zero = options.processors != nullptr;
  chip->pins = chip->pins_core_zero || (options.flags & RONDO_WORKER_PIN) != 0;
  chip->may_have_driver = core_count > 1 || options.level != RONDO_LEVEL_CHIP;
  place_cores(*chip, processors, options);
  chip->for_drivers = chip->pins ? only_processor(chip->threads[0].processor) : allowed;
  *out = chip;
  return RONDO_OK;
}

const ChipInfo& chip_info(const Chip& chip) { return chip.info; }

Status start_cores(Chip& chip, const CoreProgram& program, rondo_error* error) {
  chip.program = program;
  if (chip.thread_options.on_thread != nullptr) chip.starting_count.store(chip.info.core_count - 1);
  for (; chip.running_cores < chip.info.core_count; ++chip.running_cores) {
    CoreThread& core = chip.threads[chip.running_cores];
    if (const int failure = spawn(core.thread, run_core, &core, chip.thread_options.stack_bytes)) {
      return fail(error, RONDO_OUT_OF_MEMORY,
                  "the system refused a thread for core %u of %u%s (errno %d)", core.core,
                  chip.info.core_count,
                  chip.thread_options.stack_bytes == 0 ? "" : ", or its stack_bytes", failure);
    }
  }
  while (const uint32_t left = chip.starting_count.load())
    sleep_on(chip.starting_count, left, kForever);
  return RONDO_OK;
}

Status start_driver(Chip& chip, void (*body)(void*), void* context) {
  if (!chip.may_have_driver) return RONDO_UNSUPPORTED;
  return chip.drivers.start(chip.allocator, chip.thread_options, &chip.for_drivers, body, context);
}

void stop_cores(Chip& chip) {
  if (chip.epoch != process_epoch()) return;
  chip.drivers.join_all();
  chip.stopping.store(true);  // Sequentially consistent with the load in rest().
  for (uint32_t core = 1; core < chip.running_cores; ++core) wake_core(chip, core);
  for (uint32_t core = 1; core < chip.running_cores; ++core) join(chip.threads[core].thread);
}

void destroy_chip(Chip* chip) {
  if (chip == nullptr) return;
  vacate_processors(*chip);
  chip->drivers.forget_all(chip->allocator);
  chip->allocator.destroy(chip);
}

bool is_core_thread(const Chip& chip, uintptr_t thread) {
  if (thread == chip.device_thread) return true;
  return std::ranges::any_of(chip.threads.begin() + 1, chip.threads.end(),
                             [&](const CoreThread& core) { return core.thread.id == thread; });
}

void begin_run(Chip& chip, const Caller* starter) {
  chip.core_zero.begin_run(starter);
  if (chip.pins_core_zero) [[unlikely]]
    chip.affinity_before_run = move_thread(only_processor(chip.threads[0].processor));
  if (chip.info.core_count > 1) chip.gate.begin_run(starter);
}

void end_run(Chip& chip) {
  if (chip.info.core_count > 1) chip.gate.end_run();
  if (chip.pins_core_zero) [[unlikely]]
    move_thread(chip.affinity_before_run);
  chip.core_zero.end_run();
}

void share_cores(Chip& chip, const OtherRuns& runs) { chip.other_runs.store(&runs); }

uint32_t core_of_thread(const Chip& chip, uintptr_t thread) {
  for (uint32_t core = 1; core < chip.info.core_count; ++core) {
    if (chip.threads[core].thread.id == thread) return core;
  }
  return UINT32_MAX;
}

bool move_to_core_zero(const Chip& chip, ProcessorMask& before) {
  if (chip.pins_core_zero) before = move_thread(only_processor(chip.threads[0].processor));
  return chip.pins_core_zero;
}

void move_back(const ProcessorMask& before) { move_thread(before); }

uint64_t device_now_ns(const Chip& /*chip*/) { return now_ns(); }

}  // namespace rondo::platform
