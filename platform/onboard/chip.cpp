// Making the chip, and starting and joining its threads.
#include "onboard/chip.h"

#include <sched.h>

#include <tuple>

#include "onboard/spawn.h"
#include "onboard/topology.h"

namespace rondo::platform {
namespace {

// A wake-up costs about 10 us, so a spin of several times that is cheap insurance. With more cores
// than processors, a spinning thread keeps a working one waiting.
constexpr uint64_t kSpinNs = 60'000;
constexpr uint64_t kCrowdedSpinNs = 2'000;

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

// Gives each core a processor and a cube. Cores beyond the processors share them evenly.
void place_cores(Chip& chip, Vector<Processor>& processors, uint32_t cube_count) {
  const size_t core_count = chip.cores.size();
  processors.truncate(std::min(processors.size(), core_count));
  std::sort(processors.begin(), processors.end(), [](const Processor& a, const Processor& b) {
    return std::tie(a.cache, a.id) < std::tie(b.cache, b.id);
  });
  uint32_t cube = 0;
  uint32_t cache = processors[0].cache;
  for (uint32_t core = 0; core < core_count; ++core) {
    const Processor& processor = processors[core * processors.size() / core_count];
    if (cube_count != 0) {
      cube = static_cast<uint32_t>(size_t{core} * cube_count / core_count);
    } else if (std::exchange(cache, processor.cache) != processor.cache) {
      ++cube;
    }
    chip.cores[core] = {cube, RONDO_CORE_ANY};
    chip.threads[core].chip = &chip;
    chip.threads[core].core = core;
    chip.threads[core].processor = processor.id;
  }
  chip.info = {static_cast<uint32_t>(core_count),
               cube + 1,
               chip.cores.data(),
               false,
               true,
               &chip.sleeper_count};
}

void* run_core(void* context) {
  const CoreThread& self = *static_cast<CoreThread*>(context);
  pthread_setname_np(pthread_self(), "rondo-core");
  if (self.chip->pins) {
    cpu_set_t only[kMaxCores / CPU_SETSIZE] = {};
    CPU_SET_S(self.processor, sizeof only, only);
    (void)sched_setaffinity(0, sizeof only, only);  // An unpinned core still works.
  }
  work(*self.chip, self.core);
  return nullptr;
}

void* run_driver(void* context) {
  const Chip& chip = *static_cast<Chip*>(context);
  pthread_setname_np(pthread_self(), "rondo-driver");
  chip.driver_body(chip.driver_context);
  return nullptr;
}

}  // namespace

Status create_chip(const rondo_worker_options& options, const Allocator& allocator, Chip** out,
                   rondo_error* error) {
  RONDO_TRY(check_platform_options(options.platform_options, error));
  Vector<Processor> processors(allocator);
  if (!count_forks() || !list_processors(processors)) {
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
  chip->spin_ns = core_count > usable ? kCrowdedSpinNs : kSpinNs;
  chip->pins = (options.flags & RONDO_WORKER_PIN) != 0;
  chip->may_have_driver = core_count > 1 || options.level != RONDO_LEVEL_CHIP;
  place_cores(*chip, processors, options.cube_count);
  *out = chip;
  return RONDO_OK;
}

const ChipInfo& chip_info(const Chip& chip) { return chip.info; }

Status start_cores(Chip& chip, const CoreProgram& program, rondo_error* error) {
  chip.program = program;
  for (; chip.running_cores < chip.info.core_count; ++chip.running_cores) {
    CoreThread& core = chip.threads[chip.running_cores];
    if (const int failure = spawn(core.thread, run_core, &core)) {
      return fail(error, RONDO_OUT_OF_MEMORY,
                  "the system refused a thread for core %u of %u (errno %d)", core.core,
                  chip.info.core_count, failure);
    }
  }
  return RONDO_OK;
}

Status start_driver(Chip& chip, void (*body)(void*), void* context) {
  if (!chip.may_have_driver) return RONDO_UNSUPPORTED;
  chip.driver_body = body;
  chip.driver_context = context;
  if (spawn(chip.driver, run_driver, &chip) == 0) return RONDO_OK;
  chip.driver_body = nullptr;
  return RONDO_OUT_OF_MEMORY;
}

void stop_cores(Chip& chip) {
  if (chip.epoch != process_epoch()) return;
  if (chip.driver_body != nullptr) pthread_join(chip.driver, nullptr);
  chip.stopping.store(true);  // Sequentially consistent with the load in rest().
  for (uint32_t core = 1; core < chip.running_cores; ++core) wake_core(chip, core);
  for (uint32_t core = 1; core < chip.running_cores; ++core)
    pthread_join(chip.threads[core].thread, nullptr);
}

void destroy_chip(Chip* chip) {
  if (chip != nullptr) chip->allocator.destroy(chip);
}

bool is_core_thread(const Chip& chip, uintptr_t thread) {
  return std::any_of(chip.threads.begin() + 1, chip.threads.end(), [&](const CoreThread& core) {
    return static_cast<uintptr_t>(core.thread) == thread;
  });
}

uint64_t device_now_ns(const Chip& /*chip*/) { return now_ns(); }

}  // namespace rondo::platform
