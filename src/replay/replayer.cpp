// Running a recorded graph. Its counters put themselves back as tasks finish, and after a failure
// the remaining tasks still pass through unrun, so a graph is always ready for its next run.
#include "replay/slowdown_detector.h"
#include "replay/spread.h"

namespace rondo {
namespace {

uint64_t count_sinks(const Graph& graph, uint32_t from) {
  uint64_t sinks = graph.sink_count;
  for (uint32_t task = 0; task < from; ++task) {
    sinks -= static_cast<uint64_t>(
        graph.tasks.states[task].successor_count.load(std::memory_order_relaxed) == 0);
  }
  return sinks;
}

}  // namespace

bool Replayer::create(const Allocator& allocator) {
  if constexpr (!kReplays) return true;
  if (!kIsMinimal) scheduler_.set_source(*this);
  return lanes_.create(allocator, kIsMinimal ? 0 : scheduler_.cores().size()) &&
         sinks_.create(allocator, scheduler_.log_count());
}

void Replayer::begin(Graph& graph, RunState& run) {
  graph_ = &graph;
  // Storing the same values again would take the line from the other cores' caches.
  if (graph.tasks.run == &run) return;
  graph.tasks.run = &run;
  graph.tasks.sinks = sinks_.data();
}

uint64_t Replayer::replay_in_parallel(Graph& graph, RunState& run, bool in_lanes) {
  begin(graph, run);
  const auto total = [&](std::atomic<Word> Core::*part) {
    Word sum = 0;
    for (const Core& core : scheduler_.cores()) sum += (core.*part).load(std::memory_order_relaxed);
    return sum;
  };
  const Word ns_before = total(&Core::sampled_ns);
  const Word count_before = total(&Core::sample_count);
  if (graph.has_plans) scheduler_.expect_plans(run);
  if (in_lanes) {
    if constexpr (!kIsMinimal) replay_in_lanes();
  } else if (graph.has_plans) {
    ReleasedTasks roots;
    for (const TaskIndex root : graph.roots) roots.add(graph.tasks.states[root]);
    scheduler_.make_ready(scheduler_.cores()[0], roots);
    await_sinks(graph.sink_count);
  } else {
    spread_from(scheduler_.cores()[0], 0, 0);
    await_sinks(graph.sink_count);
  }
  if constexpr (kIsMinimal) return 0;  // It times no task.
  const Word count = total(&Core::sample_count) - count_before;
  return count == 0 ? 0 : (total(&Core::sampled_ns) - ns_before) / count;
}

bool Replayer::replay_in_order(Graph& graph, RunState& run, uint64_t typical_task_ns) {
  begin(graph, run);
  StallTimer& timer = scheduler_.stall_timer();
  const bool is_timed = !kIsMinimal && scheduler_.cores().size() > 1 && graph.task_count > 1;
  const TaskLaunch* launches = graph.tasks.launches;
  if (is_timed) {
    cursor_.store(0, std::memory_order_release);  // Pairs with the exchange in core_0_stalls().
    if (!timer.is_fresh()) timer.restart(scheduler_.chip());
  }
  SlowdownDetector slowdown(graph.task_count, typical_task_ns, scheduler_.now_ns());

  // Tasks below `done` have finished. If `open`, the one at `done` has returned but deferred.
  uint32_t done = 0;
  bool open = false;
  bool slow = false;
  while (done < graph.task_count && !slow && !run.halted()) {
    // Release publishes the finished tasks' work to core_0_stalls().
    if (is_timed && cursor_.fetch_add(1, std::memory_order_release) >= kCursorShut) break;
    const TaskLaunch& launch = launches[done];
    open = scheduler_.run_here(*launch.kernel, launch.args, launch.id, graph.tasks, done, false);
    if (open) break;
    ++done;
    if (is_timed && (done % tuning::kTasksAStretch == 0 || !timer.is_fresh())) [[unlikely]] {
      slow = slowdown.is_slow(done, scheduler_.now_ns());
      if (!timer.is_fresh()) timer.restart(scheduler_.chip());
    }
  }

  if (is_timed && cursor_.exchange(kCursorShut, std::memory_order_relaxed) >= kCursorShut) {
    // Core 1 has spread all that follows the last task claimed here, and counts as a sink.
    const uint32_t last = open ? done : done - 1;
    scheduler_.finish_here();
    await_sinks(count_sinks(graph, last) + 1);
    return false;
  }
  if (open || (slow && done < graph.task_count)) {
    spread_from(scheduler_.cores()[0], done, done + static_cast<uint32_t>(open));
    if (open) scheduler_.finish_here();
    await_sinks(count_sinks(graph, done));
    return false;
  }
  return !is_timed || !(slow || slowdown.is_slow(done, scheduler_.now_ns()) ||
                        (graph.task_count < 2 * tuning::kTasksAStretch && slowdown.was_slow()));
}

void Replayer::core_0_stalls(Core& core) {
  if constexpr (kIsMinimal) return;
  Word claimed = cursor_.load(std::memory_order_relaxed);
  if (claimed == 0)
    scheduler_.stall_timer().restart(
        scheduler_.chip());  // Core 0 was held up before its first task.
  if (claimed == 0 || claimed >= kCursorShut) return;
  // Acquire pairs with the releases in replay_in_order().
  if (!cursor_.compare_exchange_strong(claimed, kCursorShut, std::memory_order_acquire)) return;
  spread_from(core, static_cast<uint32_t>(claimed - 1), static_cast<uint32_t>(claimed));
  sinks_[core.log].add(1);
  scheduler_.wake_submitter(core);
}

// Hands the tasks from `unclaimed` on to the cores, given that those below `done` have finished.
void Replayer::spread_from(Core& core, uint32_t done, uint32_t unclaimed) {
  spread(
      core, done, [](TaskIndex) { return true; }, [&](TaskIndex task) { return task < unclaimed; });
}

void Replayer::await_sinks(uint64_t count) {
  sinks_awaited_ += static_cast<Word>(count);
  const auto all_done = [&] {
    Word sinks = 0;
    for (const SinkCount& one : sinks_) sinks += one.total();
    RONDO_ASSERT(!is_behind(sinks_awaited_, sinks));
    return sinks == sinks_awaited_;
  };
  scheduler_.help_until([&](bool idle) { return idle && all_done(); });
}

}  // namespace rondo
