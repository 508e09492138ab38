#include "replay/graph_compiler.h"

#include "orchestrator/tensor_map.h"

namespace rondo {
namespace {

// For a node that only carries edges.
constexpr Kernel kJoinKernel = [] {
  Kernel kernel{};
  kernel.fn = [](const rondo_kernel_call*) { return 0; };
  kernel.name = "join";
  return kernel;
}();

class Compiler {
 public:
  Compiler(const GraphLog& log, Rings rings, Scheduler& scheduler, const Allocator& allocator,
           uint64_t byte_limit, CompiledGraph& out)
      : log_(log),
        rings_(rings),
        scheduler_(scheduler),
        allocator_(allocator),
        byte_limit_(byte_limit),
        out_(out),
        edges_(allocator),
        blocks_(allocator) {}

  Compilation compile(const Kernel* kernels) {
    GraphLogReader reader;
    if (!reserve() || !reader.open(allocator_, log_.words(), log_.totals().widest_node, kernels,
                                   out_.descriptors.data())) {
      return Compilation::kOutOfMemory;
    }
    while (!reader.at_end() && result_ == Compilation::kDone) {
      switch (reader.next()) {
        case GraphLog::Event::kNode:
          add_task(reader.node());
          break;
        case GraphLog::Event::kScopeBegin:
          map_.list_held_back(0);
          manual_[++depth_] = reader.is_manual() ? map_.new_manual_tag() : 0;
          break;
        case GraphLog::Event::kScopeEnd:
          map_.list_held_back(manual_[depth_--]);
          break;
        case GraphLog::Event::kAlloc:
          if (tracks_lifetimes_) add_join(reader.alloc());
          break;
      }
    }
    if (result_ == Compilation::kDone && !link()) return Compilation::kOutOfMemory;
    return result_;
  }

 private:
  struct Node {
    uint32_t first_edge;  // Its predecessors are in `edges_`, up to the next node's.
    uint32_t implied_for;
    uint32_t successor_count;
    uint32_t longest_tail;
  };

  bool reserve() {
    const GraphLog::Totals& totals = log_.totals();
    const uint32_t views = log_.views().size();
    tracks_lifetimes_ = totals.reuses_heap;
    const uint64_t joins = tracks_lifetimes_ ? totals.allocs : 0;
    const uint64_t nodes = totals.nodes + joins;
    if (!out_.tables.reserve(allocator_, nodes * (sizeof(TaskSlotState) + sizeof(TaskLaunch)) +
                                             views * sizeof(rondo_tensor) + totals.spill_bytes) ||
        !map_.reserve(allocator_, {nodes, views, false}) ||
        !uses_.reserve(allocator_, tracks_lifetimes_ ? 2 * totals.uses + joins : totals.uses) ||
        !nodes_.reserve(allocator_, nodes + 1) || !edges_.reserve(totals.uses)) {
      return false;
    }
    if (tracks_lifetimes_ && (!lifetimes_.reserve(allocator_, {nodes, joins, false}) ||
                              !node_of_task_.reserve(allocator_, totals.nodes))) {
      return false;
    }
    platform::expect_dense_use(out_.tables.data(), out_.tables.bytes());
    platform::expect_dense_use(nodes_.data(), nodes_.bytes());
    platform::expect_dense_use(uses_.data(), uses_.bytes());
    next_use_ = uses_.data();
    platform::expect_dense_use(edges_.data(), edges_.capacity() * sizeof(TaskIndex));
    carver_ = Carver(out_.tables.data());
    out_.graph.tasks.states = carver_.take<TaskSlotState>(nodes);
    out_.graph.tasks.launches = carver_.take<TaskLaunch>(nodes);
    out_.descriptors = {carver_.take<rondo_tensor>(views), views};
    out_.graph.has_plans = totals.has_plans;
    for (ViewId view = 0; view < views; ++view) {
      map_.intern(out_.descriptors[view] = log_.views()[view]);
    }
    nodes_[0].first_edge = 0;
    return true;
  }

  TaskIndex begin_node(uint64_t manual, uint64_t uses, uint64_t heap_uses) {
    const TaskIndex node = out_.graph.task_count++;
    map_.begin_task(node, manual, std::exchange(next_use_, next_use_ + uses));
    if (tracks_lifetimes_)
      lifetimes_.begin_task(node, 0, std::exchange(next_use_, next_use_ + heap_uses));
    return node;
  }

  void add_task(const Submission& submission) {
    const TaskIndex node =
        begin_node(manual_[depth_], submission.tensor_count(), submission.tensor_count());
    if (tracks_lifetimes_) node_of_task_[task_count_] = node;
    TaskLaunch& launch = out_.graph.tasks.launches[node];
    write_launch(submission, out_.graph.tasks.states[node], ++task_count_, launch, {}, carver_,
                 [&](const rondo_args& args, rondo_arg* kept) {
                   for (const rondo_arg& arg : std::span(args.tensors, args.tensor_count)) {
                     const auto view = static_cast<ViewId>(arg.tensor - out_.descriptors.data());
                     if (const HeapBlocks::Block* block =
                             tracks_lifetimes_ ? blocks_.find(address_of(*arg.tensor)) : nullptr) {
                       use_block(block->memory, block->bytes, RONDO_IN);
                     }
                     map_.use(view, arg.access);
                     *kept++ = {arg.tensor, arg.access, 0};
                   }
                 });
    if (launch.plan != nullptr && launch.plan->is_gang) scheduler_.gangs().admit(*launch.plan);
    for (const rondo_task& member : submission.members) {
      for (const rondo_task_id id : std::span(member.after, member.after_count)) {
        if (id != 0)
          map_.add_predecessor(tracks_lifetimes_ ? node_of_task_[id - 1]
                                                 : static_cast<TaskIndex>(id - 1));
      }
    }
    end_node(node);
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

  void add_join(const GraphLog::Alloc& alloc) {
    const TaskIndex node = begin_node(0, 0, 1);
    out_.graph.tasks.launches[node] = {{}, &kJoinKernel, 0, nullptr, {}};
    std::byte* memory = rings_[alloc.ring].heap.at(alloc.offset);
    use_block(memory, alloc.bytes, RONDO_OUT);
    end_node(node);
    if (!blocks_.add(alloc.ring, memory, alloc.bytes)) result_ = Compilation::kOutOfMemory;
  }

  [[nodiscard]] std::span<TaskIndex> predecessors_of(TaskIndex node) const {
    return {edges_.data() + nodes_[node].first_edge, edges_.data() + nodes_[node + 1].first_edge};
  }

  void end_node(TaskIndex node) {
    constexpr size_t kLongestListScanned = 16;
    if (tracks_lifetimes_) {
      for (const TaskIndex earlier : lifetimes_.predecessors()) map_.add_predecessor(earlier);
    }
    const std::span<TaskIndex> found = map_.predecessors();
    for (size_t i = 0; found.size() > 1 && i < found.size(); ++i) {
      const std::span<TaskIndex> earlier = predecessors_of(found[i]);
      for (const TaskIndex implied : earlier.first(std::min(earlier.size(), kLongestListScanned)))
        nodes_[implied].implied_for = node;
    }
    if (!edges_.reserve(edges_.size() + found.size())) {
      result_ = Compilation::kOutOfMemory;
      return;
    }
    for (const TaskIndex earlier : found) {
      if (nodes_[earlier].implied_for != node && edges_.push(earlier))
        ++nodes_[earlier].successor_count;
    }
    nodes_[node] = {nodes_[node].first_edge, kNoTask, 0, 0};
    nodes_[node + 1].first_edge = static_cast<uint32_t>(edges_.size());
    // Edges can be quadratic in tasks where nothing ever retires; such a graph streams instead.
    constexpr uint64_t kEdgesAlwaysAllowed = 1 << 22, kEdgesAUse = 64;
    const uint64_t most_edges =
        std::min<uint64_t>(kEdgesAlwaysAllowed + kEdgesAUse * log_.totals().uses, INT32_MAX);
    if (edges_.size() > most_edges || log_.compiled_bytes() + edges_.bytes() > byte_limit_)
      result_ = Compilation::kTooLarge;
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
        cursor.append(state, {successor, graph.tasks.states[successor].predecessor_count == 1},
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
    out_.typical_task_ns = total_ns / std::max(graph.task_count, 1U);
    return true;
  }

  void sort_by_rank(std::span<TaskIndex> tasks) const {
    const TaskSlotState* states = out_.graph.tasks.states;
    const auto before = [&](TaskIndex a, TaskIndex b) {
      return states[a].rank != states[b].rank ? states[a].rank > states[b].rank : a < b;
    };
    if (!std::is_sorted(tasks.begin(), tasks.end(), before))
      std::sort(tasks.begin(), tasks.end(), before);
  }

  const GraphLog& log_;
  Rings rings_;
  Scheduler& scheduler_;
  Allocator allocator_;
  uint64_t byte_limit_;
  CompiledGraph& out_;
  Compilation result_ = Compilation::kDone;

  Carver carver_{nullptr};
  TensorMap map_;
  Array<TensorMap::Use> uses_;
  TensorMap::Use* next_use_ = nullptr;
  Array<Node> nodes_;
  Vector<TaskIndex> edges_;

  uint64_t task_count_ = 0;
  uint64_t manual_[RONDO_MAX_SCOPE_DEPTH + 1] = {};
  uint32_t depth_ = 0;

  bool tracks_lifetimes_ = false;
  TensorMap lifetimes_;
  HeapBlocks blocks_;
  Array<TaskIndex> node_of_task_;
};

}  // namespace

Compilation compile_graph(const GraphLog& log, const Kernel* kernels, Rings rings,
                          Scheduler& scheduler, const Allocator& allocator, uint64_t byte_limit,
                          CompiledGraph& out) {
  return Compiler(log, rings, scheduler, allocator, byte_limit, out).compile(kernels);
}

}  // namespace rondo
