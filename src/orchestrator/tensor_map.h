// Infers a task's predecessors from its views. Only the submitting thread touches it.
//
// Each interned view lists the unretired tasks that write and read it, newest first, and caches the
// views that it overlaps. A repeated view costs one probe; only a new one is searched for. Every
// use older than a view's latest write is already ordered before that write, so walks stop there.
// Views that no task uses stay for as long as there is room, in case they come again.
#pragma once

#include "base/index_pool.h"
#include "orchestrator/overlap_index.h"
#include "ring/task_slot.h"

namespace rondo {

class TensorMap {
 public:
  struct Capacity {
    uint64_t tasks;
    uint64_t uses;   // Arguments of unretired tasks.
    uint64_t views;  // Above `uses` if views are to be evicted.
    bool evicts;     // If not, views are numbered 0, 1, 2... in the order of interning.
  };

  [[nodiscard]] bool reserve(const Allocator& allocator, const Capacity& capacity);
  void end_run();

  [[nodiscard]] size_t use_capacity() const { return free_uses_.capacity(); }
  [[nodiscard]] size_t use_room() const { return free_uses_.room(); }

  // The id holds until the next call, or for as long as a task uses it.
  ViewId intern(const rondo_tensor& tensor) {
    const uint32_t hash = ViewTable::hash_of(tensor);
    const ViewId view = views_.find(tensor, hash);
    return view != kNoView ? view : add_view(tensor, hash);
  }
  [[nodiscard]] const rondo_tensor& descriptor(ViewId view) const { return views_[view]; }

  // ---- One task: begin, then its uses and explicit edges, then read its predecessors ----

  // `manual` is the tag of the manual scope that the task is directly in, or 0.
  void begin_task(TaskIndex task, uint64_t manual) {
    begin_query();
    task_ = task;
    manual_ = manual;
    tasks_[task] = {sequence_, sequence_, manual, kNoUse};
  }

  void use(ViewId view, uint32_t access) {
    ViewState& state = states_[view];
    ++state.users;
    state.recent = true;
    const uint32_t index = free_uses_.take();
    Use& entry = uses_[index];
    entry.view = view;
    entry.task = task_;
    entry.sibling = std::exchange(tasks_[task_].first_use, index);
    entry.list = kUnlisted;
    if ((access & RONDO_NO_DEP) != 0) [[unlikely]]
      return;

    const bool write = (access & RONDO_OUT) != 0;
    find_conflicts(view, write);
    entry.list = write ? kWriters : kReaders;
    entry.held_back = manual_ != 0;
    if (write && manual_ == 0) state.horizon = sequence_;
    link(index);
  }

  void add_predecessor(TaskIndex task) {
    if (std::exchange(tasks_[task].last_seen, sequence_) == sequence_) return;
    predecessors_[predecessor_count_++] = task;
    ++unretired_predecessors_;
  }

  // In place of a task: finds what the orchestration must wait for before it touches the view.
  void query(ViewId view, bool write);

  [[nodiscard]] uint32_t unretired_predecessors() const { return unretired_predecessors_; }
  // Those that have been retired since they were found are left out.
  std::span<TaskIndex> predecessors();

  void retire(TaskIndex task);

  // ---- Manual scopes ----
  // Their tasks' uses are held back from the views, so that the scope's later tasks need not walk
  // past them, and are listed at every boundary of a scope.

  uint64_t new_manual_tag() { return ++sequence_; }
  // `ended` is the tag of the manual scope that has just ended, or 0.
  void list_held_back(uint64_t ended) {
    if (held_back_ != kNoUse) move_held_back(ended);
  }

  // Whether an unretired task was given any of these bytes, with or without RONDO_NO_DEP.
  bool in_use(const Footprint& print);
  // Whether an unretired task outside an open manual scope writes any of the view.
  bool has_writer(ViewId view);

 private:
  static constexpr uint32_t kNoUse = UINT32_MAX;
  static constexpr uint32_t kUnknown = UINT32_MAX;
  enum List : uint8_t { kWriters, kReaders, kUnlisted };

  struct Use {
    uint32_t older;
    uint32_t newer;
    uint32_t sibling;  // Of the same task.
    ViewId view;
    TaskIndex task;
    List list;
    bool held_back;
  };

  // Sequence numbers order tasks and manual scopes over the map's whole life.
  struct TaskState {
    uint64_t sequence;
    uint64_t last_seen;  // By the task with this sequence number, as a predecessor.
    uint64_t manual;
    uint32_t first_use;
  };

  struct ViewState {
    uint64_t horizon;  // Uses before it, of any view that overlaps, precede a write of this one.
    uint32_t newest[2];
    uint32_t users;
    uint32_t neighbour_count;  // kUnknown once a new view has come to overlap it.
    uint32_t first_neighbour;
    bool recent;
    // An id in a list of neighbours is void if that view was born after the list was made.
    uint64_t born;
    uint64_t listed;
  };

  void begin_query() {
    ++sequence_;
    predecessor_count_ = unretired_predecessors_ = 0;
  }

  uint32_t& head_of(const Use& entry) {
    return entry.held_back ? held_back_ : states_[entry.view].newest[entry.list];
  }

  void link(uint32_t index) {
    Use& entry = uses_[index];
    entry.newer = kNoUse;
    entry.older = std::exchange(head_of(entry), index);
    if (entry.older != kNoUse) uses_[entry.older].newer = index;
  }

  void find_conflicts(ViewId view, bool write) {
    const ViewState& state = states_[view];
    collect(state, state.horizon, write);
    if (state.neighbour_count != 0) collect_neighbours(view, write);
  }

  void collect(const ViewState& state, uint64_t horizon, bool write) {
    uint64_t newest_reader = 0;
    for (uint32_t at = write ? state.newest[kReaders] : kNoUse; at != kNoUse;
         at = uses_[at].older) {
      const TaskState& reader = tasks_[uses_[at].task];
      if (reader.sequence < horizon) break;
      if (manual_ != 0 && reader.manual == manual_) continue;
      newest_reader = std::max(newest_reader, reader.sequence);
      add_predecessor(uses_[at].task);
    }
    for (uint32_t at = state.newest[kWriters]; at != kNoUse; at = uses_[at].older) {
      const TaskState& writer = tasks_[uses_[at].task];
      if (writer.sequence < horizon) break;
      // A later reader waits for the writer already, unless they share a manual scope.
      if (writer.manual == 0 ? writer.sequence >= newest_reader : writer.manual != manual_)
        add_predecessor(uses_[at].task);
      if (writer.sequence == horizon) break;
    }
  }

  template <class Visit>
  void for_each_neighbour(ViewId view, Visit visit);
  void collect_neighbours(ViewId view, bool write);
  std::span<ViewId> search_neighbours(ViewId view, const Footprint& print);
  ViewId add_view(const rondo_tensor& tensor, uint32_t hash);
  void make_room();
  void evict(ViewId view);
  void move_held_back(uint64_t ended);

  ViewTable views_;
  Array<ViewState> states_;
  Array<Use> uses_;
  Array<TaskState> tasks_;
  Array<TaskIndex> predecessors_;
  IndexPool free_uses_;
  uint64_t sequence_ = 0;
  uint64_t manual_ = 0;
  TaskIndex task_ = kNoTask;
  uint32_t predecessor_count_ = 0;
  uint32_t unretired_predecessors_ = 0;
  uint32_t held_back_ = kNoUse;

  IndexPool free_views_;
  Array<ViewId> neighbours_;  // Lists are never edited; when it is full, all are forgotten.
  uint32_t neighbours_used_ = 0;
  ViewId clock_hand_ = 0;
  uint64_t births_ = 0;
  uint64_t births_before_run_ = 0;
  bool evicts_ = false;
  OverlapIndex index_;
};

}  // namespace rondo
