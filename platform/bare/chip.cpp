// Making the chip, and sharing the processors out.
#include "bare/chip.h"

#include <string_view>

namespace rondo::platform {
namespace {

Status check_bare_options(const rondo_worker_options& options, rondo_error* error) {
  const char* text = options.platform_options;
  const char* unusable = nullptr;
  if (text != nullptr && *text != '\0' && std::string_view(text) != "{}")
    unusable = "platform_options";
  if (options.stack_bytes != 0) unusable = "stack_bytes";
  if (options.processors != nullptr) unusable = "processors";
  if (options.on_thread != nullptr) unusable = "on_thread";
  if (unusable == nullptr) return RONDO_OK;
  return fail(error, RONDO_INVALID_ARGUMENT, "%s is set, but bare metal has no use for it",
              unusable);
}

uint32_t free_processors(const ProcessList<Chip>& chips) {
  uint32_t free = UINT32_MAX >> (32 - processor_count()) & ~uint32_t{1};
  for (const Chip* chip = chips.first(); chip != nullptr; chip = chip->next_in_process)
    free &= ~chip->processors;
  return free;
}

}  // namespace

Status create_chip(const rondo_worker_options& options, const Allocator& allocator, Chip** out,
                   rondo_error* error) {
  RONDO_TRY(check_board(error));
  RONDO_TRY(check_bare_options(options, error));
  const ProcessList<Chip> chips;
  uint32_t processors = 0;
  uint32_t count = 1;
  for (uint32_t free = free_processors(chips); free != 0 && count != options.core_count; ++count) {
    processors |= free & (0 - free);
    free &= free - 1;
  }
  if (count < options.core_count) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "core_count %u is above the %u processors that no other worker has",
                options.core_count, count);
  }
  const uint32_t cubes = std::max<uint32_t>(options.cube_count, 1);
  if (cubes > count) {
    return fail(error, RONDO_INVALID_ARGUMENT, "cube_count %u is above the core count of %u", cubes,
                count);
  }
  Chip* chip = allocator.create<Chip>();
  if (chip == nullptr || !chip->cores.reserve(allocator, count)) {
    allocator.destroy(chip);
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for %u cores", count);
  }
  for (uint32_t core = 0; core < count; ++core)
    chip->cores[core] = {core * cubes / count, RONDO_CORE_ANY};
  chip->allocator = allocator;
  chip->info = {count, cubes, chip->cores.data(), false, count == 1, &chip->asleep};
  chip->processors = processors;
  chip->next_in_process = std::exchange(chips.first(), chip);
  *out = chip;
  return RONDO_OK;
}

const ChipInfo& chip_info(const Chip& chip) { return chip.info; }

Status start_cores(Chip& chip, const CoreProgram& program, rondo_error* /*error*/) {
  chip.program = program;
  chip.is_working.store(true);
  offer_work();
  return RONDO_OK;
}

void stop_cores(Chip& chip) {
  {
    const ProcessList<Chip> chips;  // So that none is about to join.
    chip.is_working.store(false);
  }
  chip.asleep.store(0);
  rondo_bare_board.wake();
  while (const uint32_t left = chip.joined_count.load())
    sleep_on(chip.joined_count, left, kForever);
}

void destroy_chip(Chip* chip) {
  if (chip == nullptr) return;
  ProcessList<Chip>().remove(*chip);
  chip->allocator.destroy(chip);
}

Status start_driver(Chip& /*chip*/, void (* /*body*/)(void*), void* /*context*/) {
  return RONDO_UNSUPPORTED;
}

bool is_core_thread(const Chip& chip, uintptr_t thread) {
  return thread - 1 < RONDO_MAX_PROCESSORS && (chip.processors >> (thread - 1) & 1) != 0;
}

void begin_run(Chip& /*chip*/, const Caller* /*starter*/) {}
void end_run(Chip& /*chip*/) {}
uint64_t device_now_ns(const Chip& /*chip*/) { return now_ns(); }

}  // namespace rondo::platform
