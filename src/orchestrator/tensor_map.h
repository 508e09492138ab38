// Infers a task's predecessors from its views. Only the submitting thread touches it.
//
// Each interned view lists the unretired tasks that write and read it, newest first, and caches the
// views that it overlaps. A repeated view costs one probe; only a new one is searched for. Every
// use older than a view's latest write is already ordered before that write, so walks stop there.
// Views that no task uses stay for as long as there is room, in case they come again.
//
// Two things keep a new view's neighbours few. A view that has only ever been read is no neighbour
// of another such view. And a new view that is written hides the older ones where it lies over
// them: whatever touches those bytes later follows this write, and so all that came before it. A
// view that has been hidden, wholly or in part, is searched for again when it is next used.
//
// Commuting uses are listed as the writers of a second view with the same descriptor. To every
// other use that is one more neighbour, so only commuting uses need to know of it.
#pragma once

#include "memory/overlap_index.h"
#include "memory/scanning_index.h"
#include "orchestrator/submission.h"
#include "ring/index_pool.h"
#include "scheduler/task_slot.h"

namespace rondo {

class TensorMap {
  struct TaskState;
  struct ViewState;

 public:
  struct Capacity {
    uint64_t tasks;
    uint64_t views;           // If it evicts, more than its unretired tasks ever have arguments.
    bool evicts;              // If not, no task may be retired.
    bool is_sparse = evicts;  // If it does not evict either, it has no manual scopes.
  };

  // One argument of one task. The caller lends the memory until the task is retired.
  struct Use {
    Use* older;
    Use** link;  // What points to this one.
    TaskState* task;
    ViewState* view;
  };

  TensorMap() = default;
  TensorMap(const TensorMap&) = delete;
  TensorMap& operator=(const TensorMap&) = delete;

  [[nodiscard]] bool reserve(const Allocator& allocator, const Capacity& capacity);
  void end_run();
  void clear();  // No task is unretired, or none will be retired.

  [[nodiscard]] const rondo_tensor& descriptor(ViewId view) const { return views_[view]; }
  [[nodiscard]] size_t view_room() const { return free_views_.room(); }
  // Measures the work of inference since clear().
  [[nodiscard]] uint64_t neighbours_met() const { return neighbours_met_; }

  // The id holds until the next call, or for as long as a task uses it.
  ViewId intern(const rondo_tensor& tensor) {
    const uint32_t hash = ViewTable::hash_of(tensor);
    const ViewId view = views_.find(tensor, hash);
    return view != kNoView ? view : add_view(tensor, hash);
  }

  // ---- One task: begin, then its uses and explicit edges, then read its predecessors ----

  // `manual` is the tag of the manual scope that the task is directly in, or 0. `uses` has room for
  // all of its arguments.
  void begin_task(TaskIndex task, uint64_t manual, Use* uses) {
    begin_query();
    manual_ = manual;
    task_ = &tasks_[task];
    *task_ = {sequence_, sequence_, manual, uses, uses, {}};
  }

  // Interns and uses each view, and writes the same arguments with their lasting descriptors.
  void use_all(const rondo_args& args, rondo_arg* interned);
  // In a map that does not evict, a view that has commuting uses takes the room of two.
  void use(ViewId view, uint32_t access);

  void add_predecessor(TaskIndex task) { add_predecessor(tasks_[task]); }

  // Before the uses of a reducing task's fill or fold; see reducer.h. A fill follows what a write
  // of its real views would, but in place of an earlier fold, only what that one's fill followed.
  void begin_part(const Submission& part) {
    if (kIsMinimal || !part.fills_or_folds()) return;
    part.part == Part::kFill ? begin_fill(part.members[0].args) : begin_fold();
  }

  // In place of a fill's task. True if it follows nothing, so that the submitter may do it now.
  bool skip_fill_if_ready(const rondo_args& args);

  // In place of a task: finds what the orchestration must wait for before it touches the view.
  void query(ViewId view, bool write);

  [[nodiscard]] uint32_t unretired_predecessors() const { return unretired_predecessors_; }
  // Those that have been retired since they were found are left out.
  std::span<TaskIndex> predecessors() {
    if (unretired_predecessors_ != predecessor_count_) drop_retired_predecessors();
    return {predecessors_.data(), predecessor_count_};
  }

  // Room for a list of unretired tasks, and one more. It holds until the next query or task.
  [[nodiscard]] TaskIndex* scratch() const { return predecessors_.data(); }

  void retire(TaskIndex task);
  // Those that cannot be evicted. It looks at every view.
  [[nodiscard]] uint32_t count_used_views() const {
    return static_cast<uint32_t>(
        std::count_if(states_.data(), states_.data() + free_views_.touched(),
                      [](const ViewState& state) { return state.users != 0; }));
  }

  // ---- Manual scopes ----
  // Their tasks' uses are held back from the views, so that the scope's later tasks need not walk
  // past them, and are listed at every boundary of a scope.

  uint64_t new_manual_tag() { return ++sequence_; }
  // `ended` is the tag of the manual scope that has just ended, or 0.
  void list_held_back(uint64_t ended) {
    if (held_back_[kWriters] != &no_use_) move_held_back(kWriters, ended);
    if (held_back_[kReaders] != &no_use_) move_held_back(kReaders, 0);
  }

  // Whether an unretired task was given any of these bytes, with or without RONDO_NO_DEP.
  bool in_use(const Footprint& print);

 private:
  static constexpr uint32_t kUnknown = UINT32_MAX;
  enum List : uint8_t { kReaders, kWriters };

  // Of a fold: the one task that a later fill follows in its place, or kNoTask.
  static constexpr TaskIndex kOfNoFold = kNoTask - 1;
  struct KeptStandIn {
    TaskIndex task = kOfNoFold;
    void set(TaskIndex to) { task = to; }
  };
  // In the minimal library reducing tasks take turns.
  struct NoStandIn {
    static constexpr TaskIndex task = kOfNoFold;  // NOLINT(readability-identifier-naming)
    static void set(TaskIndex /*to*/) {}
  };
  using StandIn = std::conditional_t<kIsMinimal, NoStandIn, KeptStandIn>;

  // Sequence numbers, from 1, order tasks and manual scopes over the map's whole life.
  struct TaskState {
    uint64_t sequence;
    uint64_t last_seen;  // By the task with this sequence number, as a predecessor.
    uint64_t manual;
    Use* uses;
    Use* uses_end;
    [[no_unique_address]] StandIn stand_in;
  };

  struct alignas(kCacheLine) ViewState {
    uint64_t horizon;  // Uses before it, of any view that overlaps, precede a write of this one.
    Use* newest[2];
    uint32_t users;
    uint32_t neighbour_count;  // kUnknown if it must be searched for again.
    uint32_t first_neighbour;
    // Set when it comes again. Each write that would hide it counts this down instead.
    uint8_t recent;
    // A use with any of these bits of access must go through prepare(). That is all of them for a
    // view that is empty, new or hidden.
    uint8_t unprepared;
    bool is_empty : 1;
    bool is_new : 1;  // Not yet in the index.
    bool is_written : 1;
    // Its uses commute. Those before its horizon precede another use that a later one follows.
    bool is_commuting : 1;
    bool is_never_hidden : 1;  // A task with RONDO_NO_DEP precedes no write, so in_use() must find
                               // it.
    // An id in a list of neighbours is void if that view was born after the list was made.
    uint64_t born;
    uint64_t listed;
  };

  // Where a view's lists go on below their newest uses by one manual scope.
  struct BelowManual {
    const Use* first[2];
  };

  void begin_query() {
    ++sequence_;
    predecessor_count_ = unretired_predecessors_ = 0;
  }

  void add_predecessor(TaskState& task) {
    if (task.last_seen == sequence_) return;
    task.last_seen = sequence_;
    predecessors_[predecessor_count_++] = static_cast<TaskIndex>(&task - tasks_.data());
    ++unretired_predecessors_;
  }

  // Its slot may have gone to a later task.
  [[nodiscard]] bool is_unretired_before(TaskIndex task, uint64_t sequence) const {
    return task != kNoTask && tasks_[task].last_seen != 0 && tasks_[task].sequence < sequence;
  }

  void follow_as_write(const rondo_tensor& tensor);
  void follow_as_fill(const rondo_args& args);
  void begin_fill(const rondo_args& args);
  void begin_fold();

  static void link(Use& use, Use*& head);
  void pin_repeated(ViewId view);
  ViewId use_pinned(ViewId view, uint32_t access);
  ViewId use_commuting(ViewId plain, Use& use);
  uint64_t collect_for_commuting(const Use* newest, uint64_t horizon, uint64_t last_commuting,
                                 uint64_t floor);
  bool prepare(ViewId view, uint32_t access, bool may_hide);
  void add_to_neighbours(ViewId of, ViewId added);
  void hide_neighbours(std::span<const ViewId> neighbours, const Footprint& print);
  template <bool kManual>
  void find_conflicts(ViewId view, bool write);
  template <bool kManual>
  void collect(const ViewState& state, uint64_t horizon, bool write);
  [[nodiscard]] const Use* newest_outside_scope(const ViewState& state, List list) const;
  template <bool kManual>
  void collect_neighbours(ViewId view, bool write);
  std::span<ViewId> search_neighbours(ViewId view, const Footprint& print);
  ViewId add_view(const rondo_tensor& tensor, uint32_t hash);
  void drop_retired_predecessors();
  void make_room();
  void end_lap_of_clock();
  void prefetch_evictions() const;
  void evict(ViewId view);
  void move_held_back(List list, uint64_t horizon);

  ViewTable views_;
  SparseArray<ViewState> states_;
  // By view, in a map that does not evict. There no task retires, so lists grow without bound.
  SparseArray<BelowManual> below_manual_;

  SparseArray<TaskState> tasks_;
  SparseArray<TaskIndex> predecessors_;

  uint64_t sequence_ = 0;
  uint64_t manual_ = 0;
  TaskState* task_ = nullptr;
  // For the fold that is to come.
  TaskIndex stand_in_ = kNoTask;
  uint64_t fill_sequence_ = 0;
  bool awaits_fold_ = false;
  uint32_t predecessor_count_ = 0;
  uint32_t unretired_predecessors_ = 0;
  // Ends every list, with a task from before every horizon, so that walks need no other test.
  TaskState no_task_{};
  Use no_use_{nullptr, nullptr, &no_task_, nullptr};
  Use* held_back_[2] = {&no_use_, &no_use_};

  IndexPool free_views_;
  SparseArray<ViewId> neighbours_;  // When it is full, all lists are forgotten.
  uint32_t neighbours_used_ = 0;
  ViewId clock_hand_ = 0;
  ViewId clock_end_ = kNoView;  // Views from here on are left alone.
  uint32_t spared_ = 0;         // In this lap of the clock.
  uint32_t short_laps_ = 0;
  uint64_t neighbours_met_ = 0;
  uint64_t births_ = 0;
  uint64_t births_before_run_ = 0;
  bool evicts_ = false;
  bool hides_ = false;
  std::conditional_t<kIsBare, ScanningIndex, OverlapIndex> index_;
};

}  // namespace rondo
