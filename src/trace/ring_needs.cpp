#include "trace/ring_needs.h"

#include <map>

#include "orchestrator/reduction_kernels.h"
#include "orchestrator/task_window.h"
#include "trace/heap_rehearsal.h"
#include "trace/held_bytes.h"

namespace rondo::trace {
namespace {

constexpr rondo_runtime_env kSmallest = {{4, 4, 4, 4}, {1024, 1024, 1024, 1024}, {4, 4, 4, 4}};

// What the tasks that may be unfinished hold at once.
struct Demand {
  Demand(const TaskGraph& graph, std::span<const DeviceWork> device_work) {
    // A copy holds a slot as long as the task that it serves. Its edges are not in the graph: it
    // may follow the last users of both its ends, and its task follows it.
    constexpr uint64_t kEdgesACopy = 4;
    std::vector<uint32_t> copies(graph.tasks.size() + 1);  // By the id that they serve.
    for (const DeviceWork& work : device_work)
      copies[work.task] += static_cast<uint32_t>(work.kernel == nullptr);
    // Those that serve no task come at the end, or at a wait in any scope.
    bool may_copy_back[RONDO_RING_COUNT] = {true};
    for (const TaskGraph::Scope& scope : graph.scopes) may_copy_back[scope.ring()] = true;
    for (uint32_t ring = 0; ring < RONDO_RING_COUNT; ++ring) {
      windows[ring].take(may_copy_back[ring] ? copies[0] : 0);
      pools[ring].take(may_copy_back[ring] ? kEdgesACopy * copies[0] : 0);
    }
    std::vector<uint32_t> held_edges(graph.tasks.size());
    const auto for_each_share = [&](uint32_t task, void (Quota::*change)(uint64_t)) {
      // A reducing task has fills and folds too. Each may have its edges again, and each view has
      // some for the order of folds and the reuse of private memory.
      constexpr uint64_t kEdgesAReduction = 8;
      const auto reductions = static_cast<uint64_t>(std::ranges::count_if(
          graph.uses_of(task), [](const TaskGraph::Use& use) { return reduces(use.access); }));
      const uint64_t parts = 2 * ((reductions + kViewsAFold - 1) / kViewsAFold);
      (windows[graph.ring_of(task)].*change)(1 + parts + copies[task + 1]);
      (pools[graph.ring_of(task)].*change)((1 + parts) * held_edges[task] +
                                           kEdgesAReduction * reductions +
                                           kEdgesACopy * copies[task + 1]);
      (uses.*change)(graph.uses_of(task).size() + parts + 2 * reductions);
      if (const uint32_t bytes = graph.tasks[task].spill_bytes)
        (spill_blocks[SpillArena::order_of(bytes)].*change)(1);
    };
    std::multimap<uint32_t, uint32_t> finishing;
    for (uint32_t task = 0; task < graph.tasks.size(); ++task) {
      for (; !finishing.empty() && finishing.begin()->first <= task;
           finishing.erase(finishing.begin()))
        for_each_share(finishing.begin()->second, &Quota::give_back);
      for (const TaskGraph::Edge& edge : graph.edges_into(task))
        held_edges[task] += static_cast<uint32_t>(graph.tasks[edge.from].finished_by > task);
      for_each_share(task, &Quota::take);
      if (graph.tasks[task].finished_by != TaskGraph::kNone)
        finishing.emplace(graph.tasks[task].finished_by, task);
    }
  }

  // A freed block serves only its own size.
  [[nodiscard]] uint64_t spill_bytes() const {
    uint64_t bytes = 0;
    for (size_t order = 0; order < std::size(spill_blocks); ++order)
      bytes += spill_blocks[order].peak() << order;
    return bytes;
  }

  Quota windows[RONDO_RING_COUNT];
  Quota pools[RONDO_RING_COUNT];
  Quota uses;
  Quota spill_blocks[33];
};

// The room for arguments follows from the windows, so wide tasks need more slots than they fill.
void make_room_for_arguments(const Demand& demand, uint32_t core_count,
                             uint64_t (&windows)[RONDO_RING_COUNT]) {
  uint64_t& widest = *std::ranges::max_element(windows);
  for (; widest < kMaxTaskWindow; widest *= 2) {
    uint64_t slots = 0;
    for (const uint64_t window : windows) slots += window;
    const TaskWindow::ArgumentRoom room = TaskWindow::argument_room(slots, core_count);
    if (demand.uses.peak() <= room.uses && demand.spill_bytes() <= room.spill_bytes) return;
  }
}

class HeapNeed {
 public:
  HeapNeed(const TaskGraph& graph, uint32_t ring, TimeLimit& limit)
      : steps_(graph.heap_steps), ring_(ring), limit_(limit) {}

  uint64_t smallest_budget() {
    // Below `least` a request is refused. From `ample` on, no memory need ever come round again.
    uint64_t least = kSmallest.ring_heap[ring_], ample = 0, total = 0;
    HeldBytes held;
    bool is_scattered = false;
    for (size_t index = 0; index < steps_.size(); ++index) {
      const TaskGraph::HeapStep& step = steps_[index];
      if (step.ring != ring_) continue;
      is_scattered |= step.event == Call::kRelease;
      if (step.event == Call::kAlloc) {
        least = std::max(least, held.total() + step.bytes);
        const uint64_t before =
            std::exchange(total, total + align_up(step.bytes, RONDO_HEAP_ALIGN));
        ample = std::max(ample, is_scattered ? total / 2 : before - held.total());
      }
      held.follow(step, index);
    }
    // Between the two it depends on where the laps fall, so a larger heap is tried as well.
    for (uint64_t budget = least; budget < ample; budget = std::bit_ceil(budget + 1)) {
      if (suffices(budget) && suffices(2 * budget) && suffices(4 * budget)) return budget;
    }
    return std::max(least, ample);
  }

 private:
  // Laps grow when they meet unfinished tasks, so it matters when the kernels turn slow.
  bool suffices(uint64_t budget) {
    constexpr size_t kTimings = 7;
    if (!heap_.reserve(platform::page_allocator(), platform::page_allocator(), budget))
      return false;
    for (size_t timing = 0; timing < kTimings; ++timing) {
      if (blocks(false, steps_.size() * timing / kTimings)) return false;
    }
    return !blocks(true, 0);
  }

  bool blocks(bool full_laps, size_t slow_from) {
    constexpr size_t kStepsBetweenChecks = 1024;
    heap_.begin_run(full_laps);
    HeapRehearsal rehearsal(heap_, steps_);
    for (size_t index = 0; index < steps_.size(); ++index) {
      if (index % kStepsBetweenChecks == kStepsBetweenChecks - 1) limit_.check();
      if (steps_[index].ring == ring_ && !rehearsal.take_step(index, index >= slow_from))
        return true;
    }
    return false;
  }

  std::span<const TaskGraph::HeapStep> steps_;
  uint32_t ring_;
  TimeLimit& limit_;
  Heap heap_;
};

}  // namespace

rondo_runtime_env needed_rings(const TaskGraph& graph, std::span<const DeviceWork> device_work,
                               uint32_t core_count, TimeLimit& limit) {
  const Demand demand(graph, device_work);
  rondo_runtime_env needed = kSmallest;
  for (uint32_t ring = 0; ring < RONDO_RING_COUNT; ++ring) {
    uint64_t& window = needed.ring_task_window[ring];
    window = std::clamp(std::bit_ceil(demand.windows[ring].peak()), window, kMaxTaskWindow);
    uint64_t& pool = needed.ring_dep_pool[ring];
    pool = std::clamp<uint64_t>(demand.pools[ring].peak(), pool, INT32_MAX);
    needed.ring_heap[ring] = HeapNeed(graph, ring, limit).smallest_budget();
  }
  make_room_for_arguments(demand, core_count, needed.ring_task_window);
  return needed;
}

}  // namespace rondo::trace
