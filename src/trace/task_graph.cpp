#include "trace/task_graph.h"

#include <optional>
#include <unordered_map>

#include "replay/second_inference.h"
#include "trace/held_bytes.h"

namespace rondo::trace {
namespace {

using Hazard = TaskGraph::Hazard;
constexpr uint32_t kNone = TaskGraph::kNone;

void require_memory(bool reserved) {
  if (!reserved) throw std::bad_alloc();
}

// Of two uses that overlap. Reducing tasks run together, though their folds do not.
bool are_ordered(uint32_t a, uint32_t b) {
  const bool go_together = (reduces(a) && reduces(b)) || (a == RONDO_COMMUTE && b == RONDO_COMMUTE);
  return ((a | b) & RONDO_NO_DEP) == 0 && (writes(a) || writes(b)) && !go_together;
}

class GraphBuilder {
 public:
  GraphBuilder(const Calls& calls, Rings rings)
      : calls_(calls), inference_(platform::system_allocator(), calls, rings, interrupts_) {}

  TaskGraph build(uint64_t task_count, const Kernel* kernels, TimeLimit& limit) {
    constexpr uint64_t kCallsBetweenChecks = 64;
    require_memory(inference_.open(kernels, Reading::kAsAsked));
    for (const rondo_tensor& view : calls_.views) footprints_.push_back(footprint_of(view));
    graph_.tasks.reserve(task_count);
    graph_.uses.reserve(calls_.uses.size());
    linked_to_.assign(task_count, kNone);
    graph_.scopes.push_back({kNone, 0, false, 0, 0, 0});
    open_.push_back(0);

    const CallReader& reader = inference_.reader();
    for (uint64_t calls = 1; inference_.next(); ++calls) {
      if (calls % kCallsBetweenChecks == 0) limit.check();
      switch (inference_.call()) {
        case Call::kNode:
          if (graph_.tasks.size() < task_count) add_task(reader.node());
          break;
        case Call::kScopeBegin:
          begin_scope(reader.is_manual());
          break;
        case Call::kScopeEnd:
          end_scope();
          break;
        case Call::kAlloc:
          add_block(reader.alloc().bytes);
          break;
        case Call::kRelease:
          release_block(reader.alloc());
          break;
        case Call::kWait:
          add_wait(with_block(reader.uses()[0]));
          break;
      }
    }
    require_memory(inference_.result() == LogResult::kDone);
    return std::move(graph_);
  }

 private:
  TaskGraph::Scope& scope() { return graph_.scopes[open_.back()]; }

  [[nodiscard]] TaskGraph::Use with_block(Calls::Use use) const {
    const HeapBlocks::Block* block = inference_.block_of(use.view());
    return {use.view(), use.access(), block != nullptr ? step_of_block_[block->number] : kNone};
  }

  void add_heap_step(const TaskGraph::HeapStep& step) {
    held_[step.ring].follow(step, graph_.heap_steps.size());
    graph_.heap_steps.push_back(step);
    block_users_.push_back(0);
  }

  void begin_scope(bool manual) {
    graph_.scopes.push_back({open_.back(), scope().depth + 1, manual, 0, 0, 0});
    open_.push_back(static_cast<uint32_t>(graph_.scopes.size() - 1));
    scope().heap_peak = held_[scope().ring()].total();
    add_heap_step({Call::kScopeBegin, scope().ring(), 0, 0});
  }

  void end_scope() {
    add_heap_step({Call::kScopeEnd, scope().ring(), 0, 0});
    open_.pop_back();
  }

  void add_block(uint64_t asked) {
    step_of_block_.push_back(static_cast<uint32_t>(graph_.heap_steps.size()));
    if (asked != 0) step_at_[inference_.allocated()] = step_of_block_.back();
    add_heap_step({Call::kAlloc, scope().ring(), asked, 0});
    scope().allocated_bytes += align_up(asked, RONDO_HEAP_ALIGN);
    scope().heap_peak = std::max(scope().heap_peak, held_[scope().ring()].total());
  }

  void release_block(const CallReader::Alloc& block) {
    add_heap_step({Call::kRelease, block.ring, block.bytes, 0, step_at_[inference_.allocated()]});
  }

  void add_task(const Submission& node) {
    const auto task = static_cast<uint32_t>(graph_.tasks.size());
    uint32_t blocks = 0;  // A gang has at most one for each core.
    for (const rondo_task& member : node.members)
      blocks += std::max<uint32_t>(member.block_count, 1);
    graph_.tasks.push_back({blocks, node.members[0].kernel,
                            static_cast<uint32_t>(node.members.size()), open_.back(),
                            static_cast<uint32_t>(TaskWindow::spill_bytes_for(node)),
                            static_cast<uint32_t>(graph_.uses.size()),
                            static_cast<uint32_t>(graph_.edges.size()), kNone});
    ++scope().task_count;
    for (const Calls::Use given : inference_.reader().uses()) {
      const TaskGraph::Use use = graph_.uses.emplace_back(with_block(given));
      if (use.block != kNone) {
        ++block_users_[use.block];
        graph_.heap_steps[use.block].free_from = kNone;
      }
    }

    if (graph_.first_without_edges == kNone) add_inferred_edges(task);
    for (const rondo_task& member : node.members) {
      for (const rondo_task_id id : std::span(member.after, member.after_count)) {
        if (id != 0)
          add_edge({static_cast<uint32_t>(id - 1), task, kNone, kNone, Hazard::kExplicit});
      }
    }
  }

  void add_inferred_edges(uint32_t task) {
    const auto follow = [&](TaskIndex earlier) {
      ++inferred_edges_;
      if (const auto edge = first_conflict(earlier, task, graph_.uses_of(task))) add_edge(*edge);
    };
    for (const TaskIndex earlier : inference_.predecessors()) follow(earlier);
    for (const PrefixReads::Inherited& prefix : inference_.prefixes().inherited()) {
      if (!is_known_to_follow(task, prefix.previous_reader))
        inference_.prefixes().for_each_writer(prefix.writers, 0, follow);
    }
    if (inferred_edges_ <= SecondInference::most_edges(calls_)) return;
    graph_.edges.resize(graph_.tasks[task].first_edge);
    std::ranges::fill(linked_to_, kNone);
    graph_.first_without_edges = task;
    inference_.stop_inferring();
  }

  // By a search of bounded length through the edges so far.
  bool is_known_to_follow(uint32_t task, uint32_t earlier) {
    constexpr size_t kMostTasksVisited = 4096;
    visited_by_.resize(graph_.tasks.size());
    ++search_count_;
    std::vector<uint32_t> reached{task};
    for (size_t next = 0; next < std::min(reached.size(), kMostTasksVisited); ++next) {
      if (reached[next] == earlier) return true;
      for (const TaskGraph::Edge& edge : graph_.edges_into(reached[next])) {
        if (edge.from >= earlier &&
            std::exchange(visited_by_[edge.from], search_count_) != search_count_)
          reached.push_back(edge.from);
      }
    }
    return false;
  }

  void add_edge(const TaskGraph::Edge& edge) {
    if (std::exchange(linked_to_[edge.from], edge.to) == edge.to) return;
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
        if (!are_ordered(use.access, earlier.access) || use.block != earlier.block ||
            !overlaps(footprints_[use.view], footprints_[earlier.view])) {
          continue;
        }
        if (writes(earlier.access)) {
          return {{from, to, arg, from_arg,
                   reads(use.access) ? Hazard::kReadAfterWrite : Hazard::kWriteAfterWrite}};
        }
        if (!after_read) after_read = {from, to, arg, from_arg, Hazard::kWriteAfterRead};
      }
      if (after_read) return after_read;
    }
    return std::nullopt;
  }

  // What a wait returns after has finished, and so has all that came before that.
  void add_wait(const TaskGraph::Use& use) {
    std::vector<uint32_t> finished;
    for (const TaskIndex earlier : inference_.predecessors()) {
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

  const Calls& calls_;
  Interrupts interrupts_;  // None, since the time limit has a grace.
  SecondInference inference_;
  TaskGraph graph_;

  std::vector<Footprint> footprints_;
  std::vector<uint32_t> linked_to_;  // By task: the last that got an edge from it.
  uint64_t inferred_edges_ = 0;
  std::vector<uint32_t> visited_by_;  // By task: the last search that reached it.
  uint32_t search_count_ = 0;

  std::vector<uint32_t> open_;
  HeldBytes held_[RONDO_RING_COUNT];
  // A block goes by the heap step that made it.
  std::vector<uint32_t> step_of_block_;
  std::unordered_map<const std::byte*, uint32_t> step_at_;  // The last block there.
  std::vector<uint32_t> block_users_;                       // Not known to have finished.
};

}  // namespace

TaskGraph infer_graph(const Records& records, uint64_t task_count, const Kernel* kernels,
                      Rings rings, TimeLimit& limit) {
  // A replay stands for the calls that it was recorded from, on the views as it has moved them.
  if (records.replayed != nullptr)
    return GraphBuilder(records.replayed->calls, rings).build(task_count, kernels, limit);
  Calls calls;
  require_memory(records.log.finish(calls) == LogResult::kDone);
  return GraphBuilder(calls, rings).build(task_count, kernels, limit);
}

}  // namespace rondo::trace
