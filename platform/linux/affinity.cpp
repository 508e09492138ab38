#include "onboard/affinity.h"

#include <sched.h>

#include <algorithm>

#include "linux/openmp.h"

namespace rondo::platform {
namespace {

std::atomic<bool> is_confined{false};  // Relaxed: it is set before the process starts a thread.

ProcessorMask thread_affinity() {
  ProcessorMask mask{};
  (void)sched_getaffinity(0, sizeof mask, reinterpret_cast<cpu_set_t*>(mask.data()));
  return mask;
}

// Asking an OpenMP library starts it, so it is asked only if the user has told it to bind.
bool openmp_may_bind() {
  return std::ranges::any_of(
      std::array{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"},
      [](const char* variable) { return environment(variable) != nullptr; });
}

ProcessorMask mask_of_place(const OpenMp& openmp, int place) {
  ProcessorMask mask{};
  int ids[kMaxCores];
  const int count = openmp.place_size(place);
  if (count <= 0 || count > static_cast<int>(kMaxCores)) return mask;
  openmp.place_ids(place, ids);
  for (const int id : std::span(ids, static_cast<size_t>(count)))
    add_processor(mask, static_cast<uint32_t>(id));
  return mask;
}

}  // namespace

// OpenMP makes its places from the affinity that the process had, so `taskset` still holds.
ProcessorMask allowed_processors() {
  const ProcessorMask own = thread_affinity();
  if (is_confined.load(std::memory_order_relaxed) || !openmp_may_bind()) return own;
  const OpenMp openmp = find_openmp();
  if (!openmp.is_complete()) return own;
  ProcessorMask all{};
  bool is_bound = false;
  for (int place = openmp.place_count(); place-- > 0;) {
    const ProcessorMask mask = mask_of_place(openmp, place);
    is_bound = is_bound || mask == own;
    for (size_t word = 0; word < all.size(); ++word) all[word] |= mask[word];
  }
  move_thread(own);  // LLVM's library binds the thread that starts it.
  return is_bound ? all : own;
}

void confine_to_processors(std::span<const uint64_t> mask) {
  is_confined.store(true, std::memory_order_relaxed);
  ProcessorMask whole{};
  std::copy_n(mask.begin(), std::min(mask.size(), whole.size()), whole.begin());
  move_thread(whole);
}

ProcessorMask move_thread(const ProcessorMask& mask) {
  const ProcessorMask before = thread_affinity();
  if (mask != before)
    (void)sched_setaffinity(0, sizeof mask, reinterpret_cast<const cpu_set_t*>(mask.data()));
  return before;
}

// The system grants the part of a mask that exists and lies in the process's cpuset.
Status mask_of_given(std::span<const uint32_t> processors, ProcessorMask& out, rondo_error* error) {
  out = {};
  for (const uint32_t id : processors) add_processor(out, id);
  const ProcessorMask granted = move_thread(move_thread(out));
  for (size_t core = 0; core < processors.size(); ++core) {
    if (has_processor(granted, processors[core])) continue;
    return fail(error, RONDO_INVALID_ARGUMENT,
                "processors[%zu] = %u is not a processor that this process can use", core,
                processors[core]);
  }
  return RONDO_OK;
}

}  // namespace rondo::platform
