#include "trace/task_graph.h"

#include <optional>
#include <unordered_map>

#include "replay/recording.h"

namespace rondo::trace {
namespace {

using Hazard = TaskGraph::Hazard;
constexpr uint32_t kNone = TaskGraph::kNone;

void require_memory(bool reserved) {
  if (!reserved) throw std::bad_alloc();
}

// A replay stands for the calls that it was recorded from, on the views as it has moved them.
void read_recording(const Recording& recording, const Kernel* kernels, Rings rings,
                    CallTape& tape) {
  GraphLogReader reader;
  require_memory(
      reader.open(platform::system_allocator(), {recording.words.data(), recording.words.size()},
                  recording.widest_node, kernels, recording.compiled.descriptors.data()));
  while (!reader.at_end()) {
    switch (reader.next()) {
      case GraphLog::Event::kNode:
        tape.add_task(reader.node());
        break;
      case GraphLog::Event::kScopeBegin:
        tape.add_scope_begin(reader.is_manual());
        break;
      case GraphLog::Event::kScopeEnd:
        tape.add_scope_end();
        break;
      case GraphLog::Event::kAlloc:
        tape.add_alloc({rings[reader.alloc().ring].heap.at(reader.alloc().offset),
                        static_cast<size_t>(reader.alloc().bytes)});
        break;
    }
  }
  require_memory(tape.is_whole());
}

class Inference {
 public:
  explicit Inference(const CallTape& tape) : tape_(tape) {}

  TaskGraph infer(uint64_t task_count) {
    for (const CallTape::Use& use : tape_.uses()) {
      views_.push_back(find_or_add(descriptors_, tape_.view_of(use)));
      require_memory(views_.back() != kNoView);
    }
    require_memory(map_.reserve(allocator_, {task_count + 1, descriptors_.size() + 1, false}) &&
                   map_uses_.reserve(allocator_, views_.size()));
    for (ViewId view = 0; view < descriptors_.size(); ++view) {
      map_.intern(descriptors_[view]);
      footprints_.push_back(footprint_of(descriptors_[view]));
    }
    graph_.tasks.reserve(task_count);
    graph_.uses.reserve(views_.size());
    linked_to_.assign(task_count, kNone);
    graph_.scopes.push_back({kNone, 0, false, 0, 0, 0});
    open_.push_back({0, 0, 0});

    const std::span<std::byte>* block = tape_.blocks().begin();
    for (const CallTape::Call& call : tape_.calls()) {
      switch (call.kind) {
        case CallTape::Kind::kTask:
          if (graph_.tasks.size() < task_count) add_task(call);
          break;
        case CallTape::Kind::kScope:
        case CallTape::Kind::kManualScope:
          begin_scope(call.kind == CallTape::Kind::kManualScope);
          break;
        case CallTape::Kind::kScopeEnd:
          end_scope();
          break;
        case CallTape::Kind::kAlloc:
          add_block(*block++);
          break;
        case CallTape::Kind::kWait:
          add_wait(next_use());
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

  TaskGraph::Use next_use() {
    const CallTape::Use& use = tape_.uses()[uses_read_];
    const HeapBlocks::Block* block = blocks_.find(reinterpret_cast<uintptr_t>(use.data));
    return {views_[uses_read_++], use.access, block != nullptr ? block_at_[block->memory] : kNone};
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

  void add_block(std::span<std::byte> block) {
    require_memory(blocks_.add(scope().ring(), block.data(), block.size()));
    block_at_[block.data()] = static_cast<uint32_t>(graph_.heap_steps.size());
    add_heap_step(GraphLog::Event::kAlloc, block.size());
    const uint64_t bytes = align_up(block.size(), RONDO_HEAP_ALIGN);
    scope().allocated_bytes += bytes;
    scope().heap_peak = held_[scope().ring()] += bytes;
  }

  void add_task(const CallTape::Call& call) {
    const auto task = static_cast<uint32_t>(graph_.tasks.size());
    map_.begin_task(task, open_.back().manual_tag, map_uses_.data() + graph_.uses.size());
    graph_.tasks.push_back({call.blocks, call.kernel, call.members, open_.back().index,
                            call.spill_bytes, static_cast<uint32_t>(graph_.uses.size()),
                            static_cast<uint32_t>(graph_.edges.size()), kNone});
    ++scope().task_count;
    for (uint32_t left = call.use_count; left != 0; --left) {
      const TaskGraph::Use use = graph_.uses.emplace_back(next_use());
      if (use.block != kNone) {
        ++block_users_[use.block];
        graph_.heap_steps[use.block].free_from = kNone;
      }
      map_.use(use.view, use.access);
    }

    for (const TaskIndex earlier : map_.predecessors()) {
      if (const auto edge = first_conflict(earlier, task, graph_.uses_of(task))) add_edge(*edge);
    }
    for (uint32_t left = call.after_count; left != 0; --left) {
      if (const rondo_task_id id = tape_.afters()[afters_read_++])
        add_edge({static_cast<uint32_t>(id - 1), task, kNone, kNone, Hazard::kExplicit});
    }
  }

  void add_edge(const TaskGraph::Edge& edge) {
    constexpr uint64_t kEdgesAlwaysAllowed = 1 << 22, kEdgesAUse = 64;
    if (std::exchange(linked_to_[edge.from], edge.to) == edge.to) return;
    // Only inferred edges can be quadratic in the length of the tape.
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
  void add_wait(const TaskGraph::Use& use) {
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
  const CallTape& tape_;
  size_t uses_read_ = 0;
  size_t afters_read_ = 0;
  TaskGraph graph_;

  TensorMap map_;
  Array<TensorMap::Use> map_uses_;
  ViewTable descriptors_;      // Numbered as in the map.
  std::vector<ViewId> views_;  // By the tape's use.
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
  if (records.replayed == nullptr) return Inference(records.tape).infer(task_count);
  CallTape recorded;
  read_recording(*records.replayed, kernels, rings, recorded);
  return Inference(recorded).infer(task_count);
}

}  // namespace rondo::trace
