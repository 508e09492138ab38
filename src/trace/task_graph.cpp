#include "trace/task_graph.h"

#include <optional>
#include <unordered_map>

#include "orchestrator/recording.h"
#include "orchestrator/task_window.h"

namespace rondo::trace {
namespace {

using Hazard = TaskGraph::Hazard;
constexpr uint32_t kNone = TaskGraph::kNone;

void require_memory(bool reserved) {
  if (!reserved) throw std::bad_alloc();
}

// The log of a streamed run, or the one that a replay was recorded from.
struct Source {
  explicit Source(const Records& records) {
    if (const Recording* recording = records.replayed) {
      words = {recording->words.data(), recording->words.size()};
      descriptors = recording->compiled.descriptors;
      widest_node = recording->widest_node;
    } else {
      const ViewTable& views = records.log.views();
      words = records.log.words();
      if (views.size() != 0) descriptors = {&views[0], views.size()};
      widest_node = records.log.totals().widest_node;
    }
  }

  std::span<const uint32_t> words;
  std::span<const rondo_tensor> descriptors;
  uint64_t widest_node;
};

class Inference {
 public:
  Inference(const Records& records, uint64_t task_count, Rings rings)
      : source_(records), waits_(records.waits), task_count_(task_count), rings_(rings) {}

  TaskGraph infer(const Kernel* kernels) {
    GraphLogReader reader;
    require_memory(
        map_.reserve(allocator_,
                     {task_count_ + 1, source_.descriptors.size() + waits_.size() + 1, false}) &&
        map_uses_.reserve(allocator_, source_.words.size()) &&
        reader.open(allocator_, source_.words, source_.widest_node, kernels,
                    source_.descriptors.data()));
    graph_.tasks.reserve(task_count_);
    linked_to_.assign(task_count_, kNone);
    for (const rondo_tensor& tensor : source_.descriptors) views_.push_back(intern(tensor));
    graph_.scopes.push_back({kNone, 0, false, 0, 0, 0});
    open_.push_back({0, 0, 0});

    const Wait* wait = waits_.begin();
    while (!reader.at_end()) {
      const auto position = static_cast<size_t>(reader.position() - source_.words.data());
      for (; wait != waits_.end() && wait->log_position <= position; ++wait) add_wait(*wait);
      switch (reader.next()) {
        case GraphLog::Event::kNode:
          if (graph_.tasks.size() < task_count_) add_task(reader.node());
          break;
        case GraphLog::Event::kScopeBegin:
          begin_scope(reader.is_manual());
          break;
        case GraphLog::Event::kScopeEnd:
          end_scope();
          break;
        case GraphLog::Event::kAlloc:
          add_block(reader.alloc());
          break;
      }
    }
    return std::move(graph_);
  }

 private:
  struct OpenScope {
    uint32_t index;
    uint64_t manual_tag;
    uint64_t heap_mark;
  };

  TaskGraph::Scope& scope() { return graph_.scopes[open_.back().index]; }

  ViewId intern(const rondo_tensor& tensor) {
    const ViewId view = map_.intern(tensor);
    if (view == footprints_.size()) footprints_.push_back(footprint_of(tensor));
    return view;
  }

  uint32_t block_of(const rondo_tensor& tensor) {
    const HeapBlocks::Block* block = blocks_.find(address_of(tensor));
    return block != nullptr ? block_at_[block->memory] : kNone;
  }

  void add_heap_step(GraphLog::Event event, uint64_t bytes) {
    graph_.heap_steps.push_back({event, scope().ring(), bytes, 0});
    block_users_.push_back(0);
  }

  void begin_scope(bool manual) {
    map_.list_held_back(0);
    const auto index = static_cast<uint32_t>(graph_.scopes.size());
    graph_.scopes.push_back({open_.back().index, scope().depth + 1, manual, 0, 0, 0});
    const uint64_t held = graph_.scopes.back().heap_peak = held_[graph_.scopes.back().ring()];
    open_.push_back({index, manual ? map_.new_manual_tag() : 0, held});
    add_heap_step(GraphLog::Event::kScopeBegin, 0);
  }

  void end_scope() {
    add_heap_step(GraphLog::Event::kScopeEnd, 0);
    map_.list_held_back(open_.back().manual_tag);
    held_[scope().ring()] = open_.back().heap_mark;
    open_.pop_back();
  }

  void add_block(const GraphLog::Alloc& alloc) {
    std::byte* memory = rings_[alloc.ring].heap.at(alloc.offset);
    require_memory(blocks_.add(alloc.ring, memory, alloc.bytes));
    block_at_[memory] = static_cast<uint32_t>(graph_.heap_steps.size());
    add_heap_step(GraphLog::Event::kAlloc, alloc.bytes);
    const uint64_t bytes = align_up(alloc.bytes, RONDO_HEAP_ALIGN);
    scope().allocated_bytes += bytes;
    scope().heap_peak = held_[alloc.ring] += bytes;
  }

  void add_task(const Submission& node) {
    const auto task = static_cast<uint32_t>(graph_.tasks.size());
    map_.begin_task(task, open_.back().manual_tag, map_uses_.data() + graph_.uses.size());
    graph_.tasks.push_back({0, node.members[0].kernel, static_cast<uint32_t>(node.members.size()),
                            open_.back().index,
                            static_cast<uint32_t>(TaskWindow::spill_bytes_for(node)),
                            static_cast<uint32_t>(graph_.uses.size()),
                            static_cast<uint32_t>(graph_.edges.size()), kNone});
    ++scope().task_count;
    for (const rondo_task& member : node.members) {
      graph_.tasks.back().blocks += std::max(member.block_count, 1U);
      for (const rondo_arg& arg : std::span(member.args.tensors, member.args.tensor_count)) {
        const ViewId view = views_[static_cast<size_t>(arg.tensor - source_.descriptors.data())];
        const uint32_t block = block_of(*arg.tensor);
        if (block != kNone) {
          ++block_users_[block];
          graph_.heap_steps[block].free_from = kNone;
        }
        graph_.uses.push_back({view, arg.access, block});
        map_.use(view, arg.access);
      }
    }

    for (const TaskIndex earlier : map_.predecessors()) {
      if (const auto edge = first_conflict(earlier, task, graph_.uses_of(task))) add_edge(*edge);
    }
    for (const rondo_task& member : node.members) {
      for (const rondo_task_id id : std::span(member.after, member.after_count)) {
        if (id != 0)
          add_edge({static_cast<uint32_t>(id - 1), task, kNone, kNone, Hazard::kExplicit});
      }
    }
  }

  void add_edge(const TaskGraph::Edge& edge) {
    constexpr uint64_t kEdgesAlwaysAllowed = 1 << 22, kEdgesAUse = 64;
    if (std::exchange(linked_to_[edge.from], edge.to) == edge.to) return;
    // Only inferred edges can be quadratic in the size of the log.
    if (edge.hazard != Hazard::kExplicit)
      require_memory(++inferred_edges_ <= kEdgesAlwaysAllowed + kEdgesAUse * graph_.uses.size());
    require_memory(graph_.edges.size() < kNone);
    graph_.edges.push_back(edge);
  }

  // None where the map has only seen heap memory come round again.
  [[nodiscard]] std::optional<TaskGraph::Edge> first_conflict(
      uint32_t from, uint32_t to, std::span<const TaskGraph::Use> uses) const {
    const std::span<const TaskGraph::Use> earlier_uses = graph_.uses_of(from);
    for (uint32_t arg = 0; arg < uses.size(); ++arg) {
      const TaskGraph::Use& use = uses[arg];
      std::optional<TaskGraph::Edge> after_read;
      for (uint32_t from_arg = 0; from_arg < earlier_uses.size(); ++from_arg) {
        const TaskGraph::Use& earlier = earlier_uses[from_arg];
        const uint32_t both = use.access | earlier.access;
        if ((both & (RONDO_NO_DEP | RONDO_OUT)) != RONDO_OUT || use.block != earlier.block ||
            !overlaps(footprints_[use.view], footprints_[earlier.view])) {
          continue;
        }
        if (writes(earlier.access)) {
          return {
              {from, to, arg, from_arg,
               (use.access & RONDO_IN) != 0 ? Hazard::kReadAfterWrite : Hazard::kWriteAfterWrite}};
        }
        if (!after_read) after_read = {from, to, arg, from_arg, Hazard::kWriteAfterRead};
      }
      if (after_read) return after_read;
    }
    return std::nullopt;
  }

  // What a wait returns after has finished, and so has all that came before that.
  void add_wait(const Wait& wait) {
    const TaskGraph::Use use{intern(wait.tensor), wait.access, block_of(wait.tensor)};
    map_.query(use.view, writes(use.access));
    std::vector<uint32_t> finished;
    for (const TaskIndex earlier : map_.predecessors()) {
      if (graph_.tasks[earlier].finished_by == kNone && first_conflict(earlier, kNone, {&use, 1}))
        finished.push_back(earlier);
    }
    while (!finished.empty()) {
      const uint32_t task = finished.back();
      finished.pop_back();
      if (graph_.tasks[task].finished_by != kNone) continue;
      graph_.tasks[task].finished_by = static_cast<uint32_t>(graph_.tasks.size());
      for (const TaskGraph::Edge& edge : graph_.edges_into(task)) finished.push_back(edge.from);
      for (const TaskGraph::Use& used : graph_.uses_of(task)) {
        if (used.block != kNone && --block_users_[used.block] == 0)
          graph_.heap_steps[used.block].free_from = static_cast<uint32_t>(graph_.heap_steps.size());
      }
    }
  }

  const Allocator allocator_ = platform::system_allocator();
  const Source source_;
  const Notes<Wait>& waits_;
  uint64_t task_count_;
  Rings rings_;
  TaskGraph graph_;

  TensorMap map_;
  Array<TensorMap::Use> map_uses_;
  std::vector<ViewId> views_;  // By the source's descriptor.
  std::vector<Footprint> footprints_;
  std::vector<uint32_t> linked_to_;  // By task: the last that got an edge from it.
  uint64_t inferred_edges_ = 0;

  std::vector<OpenScope> open_;
  uint64_t held_[RONDO_RING_COUNT] = {};
  // A block goes by the heap step that made it.
  HeapBlocks blocks_{allocator_};
  std::unordered_map<const std::byte*, uint32_t> block_at_;
  std::vector<uint32_t> block_users_;  // Not known to have finished.
};

}  // namespace

TaskGraph infer_graph(const Records& records, uint64_t task_count, const Kernel* kernels,
                      Rings rings) {
  return Inference(records, task_count, rings).infer(kernels);
}

}  // namespace rondo::trace
