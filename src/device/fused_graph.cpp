#include "device/fused_graph.h"

#include "base/tuning.h"
#include "tensor/tensor.h"

namespace rondo {
namespace {

const Issue* issue_of(const TaskLaunch& launch) {
  return launch.plan != nullptr ? launch.plan->issue : nullptr;
}

bool can_be_fused(const TaskLaunch& launch) {
  if (issue_of(launch) == nullptr) return false;
  const Member& member = launch.plan->members[0];
  if (issue_of(launch)->kind == Issue::Kind::kKernel)
    return member.kernel->stream->can_be_captured.load(std::memory_order_relaxed);
  const uint32_t space = member.cubes[0] + 1;
  return member.args.tensors[0].tensor->space == space &&
         member.args.tensors[1].tensor->space == space;
}

uint64_t measured_ns(const TaskPlan& plan) {
  if (plan.issue->kind == Issue::Kind::kCopy) return 0;
  return plan.members[0].kernel->stream->device_ns.load(std::memory_order_relaxed);
}

// Whether it takes long enough, elsewhere, that device tasks should go on beside it.
bool is_worth_overlapping(const TaskLaunch& launch) {
  const Issue* issue = issue_of(launch);
  return issue == nullptr || (issue->kind == Issue::Kind::kCopy && !can_be_fused(launch) &&
                              packed_bytes(*launch.plan->members[0].args.tensors[0].tensor) >=
                                  tuning::kCopyWorthOverlappingBytes);
}

}  // namespace

class FusedGraph::Builder {
 public:
  Builder(const Graph& whole, FusedGraph& out)
      : whole_(whole),
        set_(whole.tasks),
        out_(out),
        allocator_(out.allocator_),
        edges_(allocator_) {}

  bool build() { return list_predecessors() && group_tasks() && make_segments() && link_groups(); }

 private:
  struct Task {
    uint32_t predecessors_end;  // In `predecessors_`, from the previous task's.
    uint32_t group;
    uint32_t place;  // Within its group.
    TaskIndex next;  // Of the same group.
  };

  // The tasks that become one; mostly a segment's, or else a single one.
  struct Group {
    TaskIndex first;
    TaskIndex last;
    uint32_t size;
    TaskIndex slow_end;  // Past the last task worth overlapping that it follows, or is.
    uint32_t seen_by;
    uint32_t successor_count;
    SuccessorCursor cursor;
    uint64_t expected_ns;
  };

  struct Edge {
    uint32_t from;
    uint32_t to;
  };

  [[nodiscard]] std::span<const TaskIndex> predecessors_of(TaskIndex task) const {
    return {
        predecessors_.data() + tasks_[task].predecessors_end - set_.states[task].predecessor_count,
        predecessors_.data() + tasks_[task].predecessors_end};
  }

  bool list_predecessors() {
    if (!tasks_.create(allocator_, whole_.task_count)) return false;
    uint32_t count = 0;
    for (TaskIndex task = 0; task < whole_.task_count; ++task)
      tasks_[task].predecessors_end =
          std::exchange(count, count + set_.states[task].predecessor_count);
    if (!predecessors_.reserve(allocator_, count)) return false;
    for (TaskIndex task = 0; task < whole_.task_count; ++task) {
      set_.states[task].for_each_recorded_successor([&](Successor successor) {
        predecessors_[tasks_[successor.task()].predecessors_end++] = task;
      });
    }
    return true;
  }

  // A group is closed as soon as a task outside it follows it, so the groups have no cycle.
  bool group_tasks() {
    if (!groups_.reserve(allocator_, whole_.task_count)) return false;
    uint32_t open[platform::kMaxDevices];
    std::ranges::fill(open, kNoTask);
    for (TaskIndex task = 0; task < whole_.task_count; ++task) {
      const TaskLaunch& launch = set_.launches[task];
      TaskIndex slow_end = is_worth_overlapping(launch) ? task + 1 : 0;
      for (const TaskIndex earlier : predecessors_of(task))
        slow_end = std::max(slow_end, groups_[tasks_[earlier].group].slow_end);
      uint32_t* const own =
          can_be_fused(launch) ? &open[launch.plan->members[0].cubes[0]] : nullptr;
      uint32_t group =
          own != nullptr && *own != kNoTask && slow_end <= groups_[*own].first ? *own : kNoTask;
      if (group == kNoTask) {
        groups_[group = group_count_++] = {task, task, 0, 0, kNoTask, 0, {}, 0};
      } else {
        tasks_[std::exchange(groups_[group].last, task)].next = task;
      }
      groups_[group].slow_end = std::max(groups_[group].slow_end, slow_end);
      tasks_[task] = {tasks_[task].predecessors_end, group, groups_[group].size++, kNoTask};
      for (const TaskIndex earlier : predecessors_of(task)) {
        if (tasks_[earlier].group != group)
          std::ranges::replace(open, tasks_[earlier].group, kNoTask);
      }
      if (own == nullptr) continue;
      groups_[group].expected_ns += measured_ns(*launch.plan);
      // Each break makes the device drain, so even long tasks go several at a time.
      const bool is_full = groups_[group].expected_ns >= tuning::kDeviceBacklogNs &&
                           groups_[group].size >= tuning::kDeviceTasksAMark;
      *own = is_full ? kNoTask : group;
      set_.states[task].for_each_recorded_successor([&](Successor successor) {
        if (is_worth_overlapping(set_.launches[successor.task()])) *own = kNoTask;
      });
    }
    return group_count_ != whole_.task_count;
  }

  bool make_segments() {
    uint64_t segments = 0, tasks = 0, addresses = 0;
    size_t streams = 0;
    for (const Group& group : std::span(groups_.data(), group_count_)) {
      if (group.size == 1) continue;
      ++segments;
      tasks += group.size;
      streams = set_.launches[group.first].plan->issue->awaited.size();
      for (TaskIndex task = group.first; task != kNoTask; task = tasks_[task].next)
        addresses += set_.launches[task].plan->members[0].args.tensor_count;
    }
    if (!out_.nodes_.create(allocator_, segments) ||
        !out_.awaited_.create(allocator_, segments * streams) ||
        !out_.tasks_.reserve(allocator_, tasks) ||
        !out_.earlier_.reserve(allocator_, predecessors_.size()) ||
        !out_.addresses_.reserve(allocator_, addresses) ||
        !out_.compiled_.tables.reserve(
            allocator_, uint64_t{group_count_} * (sizeof(TaskSlotState) + sizeof(TaskLaunch)))) {
      return false;
    }
    TaskSet& set = out_.compiled_.graph.tasks;
    Carver carver(out_.compiled_.tables.data());
    set.states = carver.take<TaskSlotState>(group_count_);
    set.launches = carver.take<TaskLaunch>(group_count_);
    next_task_ = out_.tasks_.data();
    next_earlier_ = out_.earlier_.data();
    next_address_ = out_.addresses_.data();
    size_t made = 0;
    for (uint32_t group = 0; group < group_count_; ++group) {
      set.launches[group] = set_.launches[groups_[group].first];
      if (groups_[group].size == 1) continue;
      Node& node = out_.nodes_[made];
      node.issue.awaited = {&out_.awaited_[made++ * streams], streams};
      make_segment(group, node);
      set.launches[group].plan = &node.plan;
    }
    return true;
  }

  void make_segment(uint32_t group, Node& node) {
    const TaskPlan& first = *set_.launches[groups_[group].first].plan;
    Segment& segment = node.segment;
    segment.tasks = {next_task_, groups_[group].size};
    void** const addresses = next_address_;
    node.plan.priority = first.priority;
    for (TaskIndex task = groups_[group].first; task != kNoTask; task = tasks_[task].next) {
      TaskPlan* plan = set_.launches[task].plan;
      uint32_t* const earlier = next_earlier_;
      for (const TaskIndex one : predecessors_of(task)) {
        if (tasks_[one].group == group) *next_earlier_++ = tasks_[one].place;
      }
      *next_task_++ = {plan, {earlier, next_earlier_}};
      next_address_ += plan->members[0].args.tensor_count;
      node.plan.priority = std::max(node.plan.priority, plan->priority);
      if (plan->issue->kind == Issue::Kind::kKernel) ++segment.kernel_count;
    }
    segment.expected_ns = std::max(groups_[group].expected_ns, tuning::kDeviceTaskWorthAMarkNs);
    segment.addresses = {addresses, next_address_};
    node.member = first.members[0];
    node.ticket.plan = &node.plan;
    node.issue.kind = Issue::Kind::kGraph;
    node.issue.graph = &segment;
    node.plan.members = {&node.member, 1};
    node.plan.tickets = {&node.ticket, 1};
    node.plan.id = first.id;
    node.plan.executor = first.executor;
    node.plan.issue = &node.issue;
  }

  bool link_groups() {
    Graph& graph = out_.compiled_.graph;
    uint64_t chunks = 0, roots = 0;
    for (uint32_t group = 0; group < group_count_; ++group) {
      TaskSlotState& state = *new (&graph.tasks.states[group]) TaskSlotState{};
      state.set = &graph.tasks;
      state.rank = set_.states[groups_[group].first].rank;
      groups_[group].seen_by = group;
      for (TaskIndex task = groups_[group].first; task != kNoTask; task = tasks_[task].next) {
        for (const TaskIndex earlier : predecessors_of(task)) {
          const uint32_t from = tasks_[earlier].group;
          if (std::exchange(groups_[from].seen_by, group) == group) continue;
          if (!edges_.push({from, group})) return false;
          ++groups_[from].successor_count;
          ++state.predecessor_count;
        }
      }
      state.pending.store(state.predecessor_count, std::memory_order_relaxed);
      roots += uint64_t{state.predecessor_count == 0};
    }
    for (const Group& group : std::span(groups_.data(), group_count_))
      chunks += SuccessorCursor::chunks_for(group.successor_count);
    if (!out_.compiled_.chunks.reserve(allocator_, chunks) ||
        !out_.compiled_.roots.reserve(allocator_, roots))
      return false;

    SuccessorChunk* next_chunk = out_.compiled_.chunks.data();
    for (const Edge edge : edges_) {
      groups_[edge.from].cursor.append(graph.tasks.states[edge.from],
                                       recorded_edge(graph.tasks, edge.from, edge.to),
                                       [&] { return next_chunk++; });
    }
    TaskIndex* next_root = out_.compiled_.roots.data();
    for (uint32_t group = 0; group < group_count_; ++group) {
      graph.tasks.states[group].successor_count.store(groups_[group].successor_count,
                                                      std::memory_order_relaxed);
      graph.sink_count += static_cast<uint32_t>(groups_[group].successor_count == 0);
      if (graph.tasks.states[group].predecessor_count == 0) *next_root++ = group;
    }
    graph.roots = {out_.compiled_.roots.data(), next_root};
    graph.task_count = graph.tasks.recorded_count = group_count_;
    graph.has_plans = true;
    return true;
  }

  const Graph& whole_;
  const TaskSet& set_;
  FusedGraph& out_;
  Allocator allocator_;
  Array<Task> tasks_;
  Array<TaskIndex> predecessors_;
  Array<Group> groups_;
  uint32_t group_count_ = 0;
  Vector<Edge> edges_;
  Segment::Task* next_task_ = nullptr;
  uint32_t* next_earlier_ = nullptr;
  void** next_address_ = nullptr;
};

void FusedGraph::clear() {
  for (const Node& node : nodes_) {
    if (node.segment.graph != nullptr) platform::destroy_graph(node.segment.graph);
  }
  nodes_ = {};
  compiled_ = {};
}

void FusedGraph::build(const Graph& whole) {
  if (std::exchange(is_in_use_, false)) point_plans_at(whole);
  clear();
  if (whole.has_plans && !Builder(whole, *this).build()) clear();
}

void FusedGraph::point_plans_at(const Graph& graph) {
  for (TaskIndex task = 0; task < graph.task_count; ++task) {
    TaskPlan* plan = graph.tasks.launches[task].plan;
    if (plan == nullptr) continue;
    plan->task = &graph.tasks.states[task];
    if (plan->issue == nullptr || plan->issue->kind != Issue::Kind::kGraph) continue;
    for (const Segment::Task& part : static_cast<Segment*>(plan->issue->graph)->tasks)
      part.plan->task = plan->task;
  }
}

Graph& FusedGraph::choose(Graph& whole, bool is_wanted) {
  const auto holds_uncapturable = [](const Node& node) {
    return node.segment.has_failed &&
           std::ranges::any_of(node.segment.tasks, [](const Segment::Task& task) {
             const StreamKernel* kernel = task.plan->members[0].kernel->stream;
             return kernel != nullptr && !kernel->can_be_captured.load(std::memory_order_relaxed);
           });
  };
  if (std::ranges::any_of(nodes_, holds_uncapturable)) build(whole);
  const bool uses = is_wanted && nodes_.size() != 0;
  Graph& graph = uses ? compiled_.graph : whole;
  if (std::exchange(is_in_use_, uses) != uses) point_plans_at(graph);
  return graph;
}

}  // namespace rondo
