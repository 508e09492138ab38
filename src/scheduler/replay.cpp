// Running a recorded graph. Its counters put themselves back as tasks finish, and after a failure
// the remaining tasks still pass through unrun, so a graph is always ready for its next run.
#include "scheduler/pace.h"
#include "scheduler/spread.h"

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

uint64_t Scheduler::replay_in_parallel(const Graph& graph, bool in_lanes) {
  const auto all_samples = [&] {
    uint64_t sum = 0;
    for (const Core& core : cores_) sum += core.samples.load(std::memory_order_relaxed);
    return sum;
  };
  const uint64_t before = all_samples();
  if (graph.has_plans) expect_plans();
  if (in_lanes) {
    replay_in_lanes(graph);
  } else {
    spread_from(cores_[0], graph, 0, 0);
    await_sinks(graph.sink_count);
  }
  const uint64_t samples = all_samples() - before;
  const uint64_t count = samples & 0xFFFFFF;
  return count == 0 ? 0 : (samples >> 24) / count;
}

bool Scheduler::replay_in_order(const Graph& graph, uint64_t typical_task_ns) {
  const bool watched = info_.core_count > 1 && graph.task_count > 1;
  const TaskLaunch* launches = graph.tasks.launches;
  if (watched) {
    graph_ = &graph;
    cursor_.store(0, std::memory_order_release);  // Pairs with the exchange in take_over_replay().
    if (!watch_.quiet()) watch_.wind(*chip_);
  }
  Pace pace(graph.task_count, typical_task_ns, platform::now_ns());

  // Tasks below `done` have finished. If `open`, the one at `done` has returned but deferred.
  uint32_t done = 0;
  bool open = false;
  bool slow = false;
  while (done < graph.task_count && !slow && !run_.halted()) {
    // Release publishes the finished tasks' work to take_over_replay().
    if (watched && cursor_.fetch_add(1, std::memory_order_release) >= kCursorShut) break;
    const TaskLaunch& launch = launches[done];
    open = run_here(*launch.kernel, launch.args, launch.id, done, false);
    if (open) break;
    ++done;
    if (watched && (done % Pace::kStretch == 0 || !watch_.quiet())) [[unlikely]] {
      slow = pace.is_slow(done, platform::now_ns());
      if (!watch_.quiet()) watch_.wind(*chip_);
    }
  }

  if (watched && cursor_.exchange(kCursorShut, std::memory_order_relaxed) >= kCursorShut) {
    // The watcher has spread all that follows the last task claimed here, and counts as a sink.
    const uint32_t last = open ? done : done - 1;
    finish_here();
    await_sinks(count_sinks(graph, last) + 1);
    return false;
  }
  if (open || (slow && done < graph.task_count)) {
    spread_from(cores_[0], graph, done, done + static_cast<uint32_t>(open));
    if (open) finish_here();
    await_sinks(count_sinks(graph, done));
    return false;
  }
  return !watched || !(slow || pace.is_slow(done, platform::now_ns()) ||
                       (graph.task_count < 2 * Pace::kStretch && pace.was_slow()));
}

void Scheduler::take_over_replay(Core& core) {
  uint64_t claimed = cursor_.load(std::memory_order_relaxed);
  if (claimed == 0) watch_.wind(*chip_);  // Core 0 was held up before its first task.
  if (claimed == 0 || claimed >= kCursorShut) return;
  // Acquire pairs with the releases in replay_in_order().
  if (!cursor_.compare_exchange_strong(claimed, kCursorShut, std::memory_order_acquire)) return;
  spread_from(core, *graph_, static_cast<uint32_t>(claimed - 1), static_cast<uint32_t>(claimed));
  core.finished.add_sinks(1);
  platform::wake_core(*chip_, 0);
}

// Hands the tasks from `unclaimed` on to the cores, given that those below `done` have finished.
void Scheduler::spread_from(Core& core, const Graph& graph, uint32_t done, uint32_t unclaimed) {
  spread(
      core, graph, done, [](TaskIndex) { return true; },
      [&](TaskIndex task) { return task < unclaimed; });
}

// Long kernels push a graph out of every cache between its runs, and each task would then begin
// with a chain of misses: launch, arguments, descriptors. Tasks run roughly in recorded order, so
// each link is fetched some tasks ahead of the one that it leads to.
void Scheduler::prefetch_recorded_after(Core& core, TaskIndex task) const {
  constexpr uint32_t kLead = 12, kMostArgs = 8;
  const uint32_t advance = std::min(task - std::exchange(core.prefetched_after, task), kLead);
  const auto visit_newly_within = [&](uint32_t lead, auto visit) {
    const uint32_t end = std::min(task + lead + 1, tasks_.recorded_count);
    for (TaskIndex coming = task + lead + 1 - advance; coming < end; ++coming) visit(coming);
  };
  prefetch(&tasks_.states[task]);
  visit_newly_within(kLead, [&](TaskIndex coming) {
    const rondo_args& args = tasks_.launches[coming].args;
    for (const rondo_arg& arg : std::span(args.tensors, std::min(args.tensor_count, kMostArgs))) {
      prefetch(arg.tensor);
      prefetch(&arg.tensor->strides[1]);
    }
  });
  visit_newly_within(2 * kLead, [&](TaskIndex coming) {
    prefetch(tasks_.launches[coming].args.tensors);
    prefetch(tasks_.states[coming].more_successors);
  });
  visit_newly_within(3 * kLead, [&](TaskIndex coming) {
    prefetch(&tasks_.launches[coming]);
    prefetch(&tasks_.states[coming]);
  });
}

void Scheduler::await_sinks(uint64_t count) {
  sinks_awaited_ += count;
  const auto all_done = [&] {
    uint64_t sinks = 0;
    for (size_t core = 0; core < cores_.size(); core += log_stride_)
      sinks += cores_[core].finished.sinks();
    return sinks == sinks_awaited_;
  };
  help_until([&](bool idle) { return idle && all_done(); });
}

}  // namespace rondo
