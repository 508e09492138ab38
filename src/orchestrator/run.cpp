#include "orchestrator/run.h"

#include <cinttypes>

namespace rondo {

Status Run::size_rings(const rondo_runtime_env& sizes, const Allocator& allocator,
                       const Allocator& heap_source, rondo_error* error) {
  if (std::memcmp(&sizes, &sizes_, sizeof sizes) == 0) return RONDO_OK;
  sizes_ = {};
  // A refusal gives back all that was taken, or a retry with smaller rings might fail as well.
  for (int index = 0; index < RONDO_RING_COUNT; ++index) {
    Ring& ring = rings_[index];
    ring.task_window.set_limit(sizes.ring_task_window[index]);
    ring.dep_pool.set_limit(sizes.ring_dep_pool[index]);
    if (!ring.heap.reserve(allocator, heap_source, sizes.ring_heap[index])) {
      give_back_rings();
      return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for ring_heap[%d] = %" PRIu64 "%s",
                  index, sizes.ring_heap[index], kIsBare ? "" : ", which reserves twice that");
    }
  }
  if (!root.reserve(allocator, sizes)) {
    give_back_rings();
    return fail(error, RONDO_OUT_OF_MEMORY,
                "out of memory for the tables that ring_task_window and ring_dep_pool ask for");
  }
  sizes_ = sizes;
  return RONDO_OK;
}

void Run::give_back_rings() {
  sizes_ = {};
  for (Ring& ring : rings_) ring.heap = {};
  root.give_back_tables();
}

void Run::empty_rings(bool full_laps) {
  for (Ring& ring : rings_) {
    ring.task_window.begin_run();
    ring.dep_pool.begin_run();
    ring.heap.begin_run(full_laps);
  }
  private_memory.begin_run();
}

rondo_runtime_env Run::peaks() const {
  rondo_runtime_env peaks;
  for (int ring = 0; ring < RONDO_RING_COUNT; ++ring) {
    peaks.ring_task_window[ring] = rings_[ring].task_window.peak();
    peaks.ring_heap[ring] = rings_[ring].heap.peak();
    peaks.ring_dep_pool[ring] = rings_[ring].dep_pool.peak();
  }
  return peaks;
}

platform::ModelledRun Run::describe(const rondo_args& args) const {
  platform::ModelledRun model{};
  model.overlap = [](const rondo_tensor& a, const rondo_tensor& b) {
    return overlaps(footprint_of(a), footprint_of(b));
  };
  model.args = args;
  for (int ring = 0; ring < RONDO_RING_COUNT; ++ring)
    model.heaps[ring] = rings_[ring].heap.reservation();
  return model;
}

}  // namespace rondo
