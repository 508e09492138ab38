#include "replay/graph_compiler.h"

#include "base/sort.h"
#include "replay/second_inference.h"

namespace rondo {
namespace {

// For a node that only carries edges.
constexpr Kernel kJoinKernel = [] {
  Kernel kernel{};
  kernel.fn = [](const rondo_kernel_call*) -> int32_t { return 0; };
  kernel.name = "join";
  return kernel;
}();

class Compiler {
 public:
  Compiler(const CompileRequest& request, Scheduler& scheduler, const Allocator& allocator,
           CompiledGraph& out, bool has_barriers)
      : request_(request),
        calls_(request.calls),
        scheduler_(scheduler),
        allocator_(allocator),
        out_(out),
        has_barriers_(has_barriers),
        inference_(allocator, request.calls, request.rings, request.interrupts),
        edges_(allocator),
        prefix_joins_(allocator) {}

  LogResult compile() {
    if (!reserve()) return result_;
    while (result_ == LogResult::kDone && inference_.next()) {
      if (inference_.call() == Call::kNode) {
        add_task(inference_.reader().node());
      } else if (inference_.call() == Call::kAlloc && tracks_lifetimes_) {
        add_join(inference_.allocated(), inference_.reader().alloc().bytes);
      }
    }
    if (result_ == LogResult::kDone) result_ = inference_.result();
    if (result_ == LogResult::kDone && !link()) return LogResult::kOutOfMemory;
    return result_;
  }

 private:
  struct Node {
    uint32_t first_edge;   // Its predecessors are in `edges_`, up to the next node's.
    uint32_t implied_for;  // The last node found to follow it, directly or by a path of two.
    uint32_t successor_count;
    uint32_t longest_tail;
  };

  // A node that follows a chain's writers up to a place in their list, so that its readers need
  // not.
  struct PrefixJoin {
    TaskIndex node;
    uint32_t writers;  // 0 while there is no such node.
  };
  static constexpr uint32_t kWritersAJoin = 16;

  bool reserve() {
    const CallTotals& totals = calls_.totals;
    const uint64_t uses = calls_.uses.size();
    tracks_lifetimes_ = totals.reuses_heap;
    const uint64_t joins = tracks_lifetimes_ ? totals.allocs : 0;
    if (has_barriers()) inference_.allow_forgetting();
    prefix_joins_left_ = has_barriers() ? 0 : PrefixReads::most_stand_ins(calls_) / kWritersAJoin;
    const uint64_t barriers = has_barriers() ? totals.nodes / tuning::kEdgesATask : 0;
    const uint64_t nodes = totals.nodes + joins + prefix_joins_left_ + barriers;
    const uint64_t table_bytes =
        calls_.graph_bytes() +
        (nodes - totals.nodes) * (sizeof(TaskSlotState) + sizeof(TaskLaunch));
    if (table_bytes > request_.byte_limit) {
      result_ = LogResult::kTooLarge;
      return false;
    }
    most_edges_ = std::min(SecondInference::most_edges(calls_),
                           (request_.byte_limit - table_bytes) / sizeof(TaskIndex));
    if (!out_.tables.reserve(allocator_, table_bytes) ||
        !inference_.open(request_.kernels, Reading::kAsRun) ||
        !nodes_.reserve(allocator_, nodes + 1) || !edges_.reserve(static_cast<size_t>(uses)) ||
        !node_of_call_.reserve(allocator_, totals.nodes) ||
        !node_of_task_.reserve(allocator_, totals.nodes) ||
        (tracks_lifetimes_ && (!lifetimes_.reserve(allocator_, {nodes, joins, false}) ||
                               !block_uses_.reserve(allocator_, uses + joins)))) {
      result_ = LogResult::kOutOfMemory;
      return false;
    }
    platform::expect_dense_use(out_.tables.data(), out_.tables.bytes());
    platform::expect_dense_use(nodes_.data(), nodes_.bytes());
    platform::expect_dense_use(edges_.data(), edges_.capacity() * sizeof(TaskIndex));
    next_block_use_ = block_uses_.data();
    carver_ = Carver(out_.tables.data());
    out_.graph.tasks.states = carver_.take<TaskSlotState>(nodes);
    out_.graph.tasks.launches = carver_.take<TaskLaunch>(nodes);
    out_.graph.has_plans = totals.has_plans;
    nodes_[0].first_edge = 0;
    return true;
  }

  TaskIndex begin_node(uint64_t block_uses) {
    const TaskIndex node = out_.graph.task_count++;
    if (tracks_lifetimes_)
      lifetimes_.begin_task(node, 0, std::exchange(next_block_use_, next_block_use_ + block_uses));
    return node;
  }

  [[nodiscard]] bool has_barriers() const { return !kIsMinimal && has_barriers_; }

  // Keeps the work of inference linear: by a barrier before the node just read, or by giving up.
  void limit_work() {
    const uint64_t neighbours = inference_.neighbours_met();
    const uint64_t work =
        inference_.predecessors().size() +
        (neighbours - std::exchange(neighbours_met_, neighbours)) / tuning::kNeighboursAnEdge;
    if (!has_barriers()) {
      spare_work_ += tuning::kEdgesATask * inference_.reader().uses().size();
      if (work > spare_work_) result_ = LogResult::kTooLarge;
      spare_work_ -= work;
    } else if (work > tuning::kEdgesATask &&
               call_count_ >= calls_at_barrier_ + tuning::kEdgesATask) {
      add_barrier();
    }
  }

  void add_barrier() {
    const TaskIndex node = begin_node(0);
    out_.graph.tasks.launches[node] = {{}, &kJoinKernel, 0, nullptr, {}};
    for (TaskIndex earlier = barrier_; earlier < node; ++earlier) {
      if (nodes_[earlier].successor_count == 0) add_edge(earlier);
    }
    end_node(node);
    barrier_ = node;
    calls_at_barrier_ = call_count_;
    inference_.forget_earlier_nodes();
    neighbours_met_ = inference_.neighbours_met();
  }

  void add_task(const Submission& submission) {
    if constexpr (!kIsMinimal) limit_work();
    const std::span<const Calls::Use> uses = inference_.reader().uses();
    const std::span<const PrefixReads::Inherited> inherited = inference_.prefixes().inherited();
    for (const PrefixReads::Inherited& prefix : inherited) {
      if (!renew_join(prefix)) return;
    }
    const TaskIndex node = node_of_call_[call_count_++] = begin_node(uses.size());
    const rondo_task_id own_id = submission.is_copy() ? submission.served_id() : task_count_ + 1;
    if (!submission.is_copy() && submission.bears_id()) node_of_task_[task_count_++] = node;
    TaskLaunch& launch = out_.graph.tasks.launches[node];
    write_launch(submission, out_.graph.tasks.states[node], own_id, launch, {}, carver_,
                 [](const rondo_args& args, rondo_arg* kept) {
                   for (uint32_t i = 0; i < args.tensor_count; ++i) kept[i] = args.tensors[i];
                 });
    if (launch.plan != nullptr && launch.plan->is_gang) scheduler_.gangs().admit(*launch.plan);
    for (const TaskIndex earlier : inference_.predecessors()) add_edge(node_of_call_[earlier]);
    for (const PrefixReads::Inherited& prefix : inherited) follow_writers(prefix);
    for (const rondo_task& member : submission.members) {
      for (const rondo_task_id id : std::span(member.after, member.after_count)) {
        if (id != 0) add_edge(node_of_task_[id - 1]);
      }
    }
    if (tracks_lifetimes_) {
      // A hidden view touches no memory.
      const Calls::Use* first = uses.data();
      for (const rondo_task& member : submission.members) {
        for (const Calls::Use use :
             std::span(first, member.args.tensor_count - hidden_count(member))) {
          if (const HeapBlocks::Block* block = inference_.block_of(use.view()))
            use_block(block->memory, block->bytes, RONDO_IN);
        }
        first += member.args.tensor_count;
      }
    }
    end_node(node);
  }

  void add_edge(TaskIndex from) {
    if (!edges_.push(std::max(from, barrier_))) result_ = LogResult::kOutOfMemory;
  }

  void follow_writers(const PrefixReads::Inherited& prefix) {
    const PrefixJoin& join = prefix_joins_[prefix.chain];
    if (join.writers != 0) add_edge(join.node);
    inference_.prefixes().for_each_writer(
        prefix.writers, join.writers, [&](TaskIndex writer) { add_edge(node_of_call_[writer]); });
  }

  // Adds a join if the chain's last one has fallen far behind. False if there is no memory.
  bool renew_join(const PrefixReads::Inherited& prefix) {
    while (prefix_joins_.size() <= prefix.chain) {
      if (prefix_joins_.push({})) continue;
      result_ = LogResult::kOutOfMemory;
      return false;
    }
    uint32_t behind = 0;
    inference_.prefixes().for_each_writer(prefix.writers, prefix_joins_[prefix.chain].writers,
                                          [&](TaskIndex /*writer*/) { ++behind; });
    if (behind < kWritersAJoin || prefix_joins_left_ == 0) return true;
    --prefix_joins_left_;
    const TaskIndex node = begin_node(0);
    out_.graph.tasks.launches[node] = {{}, &kJoinKernel, 0, nullptr, {}};
    follow_writers(prefix);
    end_node(node);
    prefix_joins_[prefix.chain] = {node, prefix.writers};
    return true;
  }

  // In `lifetimes_` any use of a block reads all of it and its allocation writes, so the users of a
  // block follow those of the blocks that had its bytes before, whatever their access.
  void use_block(std::byte* memory, uint64_t bytes, uint32_t access) {
    rondo_tensor block{};
    block.data = memory;
    block.dtype = RONDO_U8;
    block.ndim = 1;
    block.shape[0] = static_cast<int64_t>(bytes);
    block.strides[0] = 1;
    lifetimes_.use(lifetimes_.intern(block), access);
  }

  void add_join(std::byte* memory, uint64_t bytes) {
    const TaskIndex node = begin_node(1);
    out_.graph.tasks.launches[node] = {{}, &kJoinKernel, 0, nullptr, {}};
    use_block(memory, bytes, RONDO_OUT);
    end_node(node);
  }

  [[nodiscard]] std::span<TaskIndex> predecessors_of(TaskIndex node) const {
    return {edges_.data() + nodes_[node].first_edge, edges_.data() + nodes_[node + 1].first_edge};
  }

  // Drops those of the node's edges that are repeated or implied.
  void end_node(TaskIndex node) {
    constexpr size_t kLongestListScanned = 16;
    if (tracks_lifetimes_) {
      for (const TaskIndex earlier : lifetimes_.predecessors()) add_edge(earlier);
    }
    uint32_t end = nodes_[node].first_edge;
    if (has_barriers() && barrier_ != 0 && edges_.size() == end) add_edge(barrier_);
    const std::span<TaskIndex> found(edges_.data() + end, edges_.end());
    for (size_t i = 0; found.size() > 1 && i < found.size(); ++i) {
      const std::span<TaskIndex> earlier = predecessors_of(found[i]);
      for (const TaskIndex implied : earlier.first(std::min(earlier.size(), kLongestListScanned)))
        nodes_[implied].implied_for = node;
    }
    for (const TaskIndex earlier : found) {
      if (std::exchange(nodes_[earlier].implied_for, node) == node) continue;
      edges_[end++] = earlier;
      ++nodes_[earlier].successor_count;
    }
    edges_.truncate(end);
    nodes_[node] = {nodes_[node].first_edge, kNoTask, 0, 0};
    nodes_[node + 1].first_edge = end;
    if (end > most_edges_) result_ = LogResult::kTooLarge;
  }

  // Fills in the states from the last node back, so that each one's successors are already ranked.
  bool link() {
    Graph& graph = out_.graph;
    graph.tasks.recorded_count = graph.task_count;
    uint64_t chunks = 0;
    uint32_t roots = 0;
    Array<uint32_t> list_end;
    Array<TaskIndex> successors;
    if (!list_end.reserve(allocator_, graph.task_count) ||
        !successors.reserve(allocator_, edges_.size()))
      return false;
    platform::expect_dense_use(successors.data(), successors.bytes());
    for (uint32_t node = 0, edges = 0; node < graph.task_count; ++node) {
      list_end[node] = edges += nodes_[node].successor_count;
      chunks += SuccessorCursor::chunks_for(nodes_[node].successor_count);
      roots += static_cast<uint32_t>(predecessors_of(node).empty());
      graph.sink_count += static_cast<uint32_t>(nodes_[node].successor_count == 0);
    }
    if (!out_.chunks.reserve(allocator_, chunks) || !out_.roots.reserve(allocator_, roots))
      return false;

    SuccessorChunk* next_chunk = out_.chunks.data();
    uint64_t total_ns = 0;
    for (TaskIndex node = graph.task_count; node-- > 0;) {
      const KernelProfile* profile = graph.tasks.launches[node].kernel->profile;
      const uint32_t ns = profile == nullptr ? 0 : profile->typical_ns;
      total_ns += ns;
      TaskSlotState& state = *new (&graph.tasks.states[node]) TaskSlotState{};
      state.set = &graph.tasks;
      state.rank = static_cast<uint32_t>(
          std::min<uint64_t>(uint64_t{nodes_[node].longest_tail} + 1 + ns / 256, UINT32_MAX));
      state.predecessor_count = static_cast<uint32_t>(predecessors_of(node).size());
      state.pending.store(state.predecessor_count, std::memory_order_relaxed);
      state.successor_count.store(nodes_[node].successor_count, std::memory_order_relaxed);
      const std::span own(successors.data() + list_end[node], nodes_[node].successor_count);
      sort_by_rank(own);
      SuccessorCursor cursor{};
      for (const TaskIndex successor : own) {
        cursor.append(state, recorded_edge(graph.tasks, node, successor),
                      [&] { return next_chunk++; });
      }
      for (const TaskIndex earlier : predecessors_of(node)) {
        successors[--list_end[earlier]] = node;
        nodes_[earlier].longest_tail = std::max(nodes_[earlier].longest_tail, state.rank);
      }
      if (state.predecessor_count == 0) out_.roots[--roots] = node;
    }
    sort_by_rank({out_.roots.data(), out_.roots.size()});
    graph.roots = {out_.roots.data(), out_.roots.size()};
    out_.typical_task_ns = total_ns / std::max<uint32_t>(graph.task_count, 1U);
    return true;
  }

  void sort_by_rank(std::span<TaskIndex> tasks) const {
    const TaskSlotState* states = out_.graph.tasks.states;
    const auto before = [&](TaskIndex a, TaskIndex b) {
      return states[a].rank != states[b].rank ? states[a].rank > states[b].rank : a < b;
    };
    sort_list(tasks.data(), tasks.data() + tasks.size(), before);
  }

  const CompileRequest& request_;
  const Calls& calls_;
  Scheduler& scheduler_;
  Allocator allocator_;
  CompiledGraph& out_;
  bool has_barriers_;
  LogResult result_ = LogResult::kDone;

  SecondInference inference_;
  Carver carver_{nullptr};
  Array<Node> nodes_;
  Vector<TaskIndex> edges_;
  uint64_t most_edges_ = 0;
  Vector<PrefixJoin> prefix_joins_;  // By chain.
  uint64_t prefix_joins_left_ = 0;
  Array<TaskIndex> node_of_call_;  // By a node's place in the log, which has no joins.
  Array<TaskIndex> node_of_task_;  // By id, which copies and most parts do not have.
  uint64_t call_count_ = 0;
  uint64_t task_count_ = 0;

  uint64_t spare_work_ = tuning::kEdgesAlwaysAllowed;
  uint64_t neighbours_met_ = 0;
  TaskIndex barrier_ = 0;  // The latest, or 0. Every later node follows it.
  uint64_t calls_at_barrier_ = 0;

  bool tracks_lifetimes_ = false;
  TensorMap lifetimes_;
  Array<TensorMap::Use> block_uses_;
  TensorMap::Use* next_block_use_ = nullptr;
};

}  // namespace

LogResult compile_graph(const CompileRequest& request, Scheduler& scheduler,
                        const Allocator& allocator, CompiledGraph& out) {
  for (bool has_barriers = false;; has_barriers = true) {
    const LogResult result = Compiler(request, scheduler, allocator, out, has_barriers).compile();
    if (kIsMinimal || has_barriers || result != LogResult::kTooLarge) return result;
    out = {};
  }
}

}  // namespace rondo
