#include "onboard/placement.h"

#include <algorithm>
#include <tuple>

namespace rondo::platform {
namespace {

// Holds the lock on how heavily the pinned chips of this process use each processor.
class PinnedLoads {
 public:
  // The lock holds its owner's epoch, so a forked child takes over one that a lost thread held.
  PinnedLoads() {
    const uint32_t owner = process_epoch() + 1;
    // Pairs with the release in the destructor.
    while (lock_.exchange(owner, std::memory_order_acquire) == owner) nap(10'000);
  }
  PinnedLoads(const PinnedLoads&) = delete;
  PinnedLoads& operator=(const PinnedLoads&) = delete;
  ~PinnedLoads() { lock_.store(0, std::memory_order_release); }

  [[nodiscard]] static int32_t of(const Processor& processor) { return loads_[processor.id]; }

  // A caller that is free to move counts for less than a pinned thread.
  static void add(const Chip& chip, int32_t sign) {
    for (const CoreThread& core : chip.threads)
      loads_[core.processor] += core.core == 0 && !chip.pins_core_zero ? sign : 4 * sign;
  }

 private:
  static inline std::atomic<uint32_t> lock_{0};
  static inline int32_t loads_[kMaxCores] = {};
};

// Keeps the best processors, at most one for each core, in the order of the cores.
void choose_processors(const Chip& chip, Vector<Processor>& processors) {
  const auto load = [&](const Processor& one) { return chip.pins ? PinnedLoads::of(one) : 0; };
  const auto sort_by = [&](auto key) {
    // By insertion: the list is nearly in order, and std::sort would add 2 KiB to the minimal
    // library.
    for (size_t next = 1; next < processors.size(); ++next) {
      for (size_t at = next; at > 0 && key(processors[at]) < key(processors[at - 1]); --at)
        std::swap(processors[at], processors[at - 1]);
    }
  };
  sort_by([&](const Processor& one) {
    return std::tuple(load(one), one.is_secondary, one.cache, one.id);
  });
  processors.truncate(std::min(processors.size(), chip.cores.size()));
  // The busiest goes to core 0, which is not pinned.
  const Processor& last = processors[processors.size() - 1];
  const uint32_t first_cache = load(last) == 0 ? UINT32_MAX : last.cache;
  sort_by([&](const Processor& one) {
    return std::tuple(one.cache != first_cache, one.cache, -load(one), one.id);
  });
}

}  // namespace

void place_cores(Chip& chip, Vector<Processor>& processors, const rondo_worker_options& options) {
  const PinnedLoads locked;
  const size_t core_count = chip.cores.size();
  if (options.processors == nullptr) choose_processors(chip, processors);
  uint32_t cube = 0;
  uint32_t cache = 0;
  for (uint32_t core = 0; core < core_count; ++core) {
    const Processor& processor =
        options.processors == nullptr
            ? processors[core * processors.size() / core_count]
            : *std::ranges::find(processors, options.processors[core], &Processor::id);
    if (options.cube_count != 0) {
      cube = static_cast<uint32_t>(size_t{core} * options.cube_count / core_count);
    } else if (std::exchange(cache, processor.cache) != processor.cache && core != 0) {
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
  if (chip.pins) PinnedLoads::add(chip, 1);
}

void vacate_processors(const Chip& chip) {
  if (!chip.pins) return;
  const PinnedLoads locked;
  PinnedLoads::add(chip, -1);
}

}  // namespace rondo::platform
