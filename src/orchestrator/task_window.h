// The tasks in flight in a streamed run: their slots, their edges, and the return of both once a
// core reports them finished. Only the submitting thread uses it.
//
// A task's edges come from the Predictor if that is sure of them, and otherwise from the TensorMap.
// Predicted tasks are listed in the map only when something has to be inferred after all.
#pragma once

#include <array>

#include "base/function_ref.h"
#include "orchestrator/predictor.h"
#include "orchestrator/run_observer.h"
#include "orchestrator/tensor_map.h"
#include "ring/ring.h"
#include "ring/slot_pool.h"
#include "ring/spill_arena.h"
#include "scheduler/scheduler.h"

namespace rondo {

class TaskWindow {
 public:
  TaskWindow(Scheduler& scheduler, RunState& run) : scheduler_(scheduler) { set_.run = &run; }

  // What all unfinished tasks share for their arguments, if the windows have `slots` together.
  struct ArgumentRoom {
    uint64_t uses;
    uint64_t spill_bytes;
  };
  static ArgumentRoom argument_room(uint64_t slots, uint64_t cores);

  static size_t spill_bytes_for(const Submission& submission) {
    const auto uses = static_cast<size_t>(submission.tensor_count());
    return submission.spill_bytes(InlineArgs::kCapacity) +
           (uses > InlineArgs::kCapacity ? Carver::bytes_for<TensorMap::Use>(uses) : 0);
  }

  // Grows the tables if `sizes` need more than they have.
  [[nodiscard]] bool reserve(const Allocator& allocator, const rondo_runtime_env& sizes);
  TaskSet& set() { return set_; }
  void begin_run();
  void end_run();

  TensorMap& map() { return map_; }
  KernelsInFlight& kernels() { return kernels_; }
  [[nodiscard]] uint32_t in_flight() const { return free_slots_.in_use(); }
  // What a task gets that defers while it runs inline, when nothing is in flight.
  static constexpr TaskIndex kInlineSlot = 0;

  // Whether the node would fit once all else has finished; only a huge group does not.
  [[nodiscard]] bool could_hold(const Submission& submission) const;

  // Infers the node's edges and lets it run, helping out while its ring is full. False if it is a
  // gang that the chip has too few cores for.
  [[nodiscard]] bool add(const Submission& submission, rondo_task_id id, Ring& ring,
                         uint64_t manual) {
    if (!kIsMinimal && !predictor().rests())
      return add_with_predictor(submission, id, ring, manual);
    return add_inferred(submission, id, ring, manual) != kNoTask;
  }

  // ---- The shortest way for a plain task: if it is the expected one, add_expected() ----

  // That the last task was predicted. It must be stopped for a manual scope.
  [[nodiscard]] bool is_predicting() const { return !kIsMinimal && is_predicting_; }
  void stop_predicting() { is_predicting_ = false; }
  // Whether these are the arguments of the expected task, and so valid but for their stamps.
  template <class FitStamps>
  bool expects(const rondo_args& args, FitStamps fit_stamps);
  [[nodiscard]] uint64_t name_of_expected() { return predictor().name_of_expected(); }
  void add_expected(const Kernel& kernel, const rondo_args& args, rondo_task_id id, Ring& ring);

  // Keeps the predictor in step with a task that has run inline.
  void pass_over(const rondo_args& args, rondo_task_id id);

  // Gives kInlineSlot to the task that has just deferred while it ran inline.
  void adopt(const Submission& submission, rondo_task_id id, Ring& ring, uint64_t manual);

  void reclaim();

  // Runs ready tasks until only `kept` are in flight, or one is long, or another core sleeps.
  void work_down_to(uint32_t kept);

  // Returns once the orchestration may touch the view.
  void wait_for(const rondo_tensor& tensor, bool write, rondo_task_id next_id);
  void wait_for_all();

  bool skip_fill_if_ready(const rondo_args& args) {
    list_predicted();
    return map_.skip_fill_if_ready(args);
  }

  // Whether an unretired task was given any of these bytes. The first call since a submit may wait.
  bool in_use(const Footprint& print) {
    list_predicted();
    return map_.in_use(print);
  }

  // Whether `has_room()` holds once all that is known to have finished has been reclaimed.
  template <class Predicate>
  bool finds_room(Predicate has_room) {
    reclaim();
    return has_room() || (has_waited_ && (reclaim_stragglers(), has_room()));
  }

  // Runs and reclaims tasks until `done()`, which only reclaiming may make true.
  template <class Predicate>
  void wait_until(Resource resource, Predicate done) {
    if (done()) [[likely]]
      return;
    if constexpr (kIsMinimal) {
      help_until(resource, FunctionRef<bool()>(done));  // One copy of the code serves every wait.
    } else {
      help_until(resource, done);
    }
  }

 private:
  // Turning between running and submitting costs cache misses, so short tasks go a batch at a time.
  template <class Predicate>
  [[gnu::noinline]] void help_until(Resource resource, Predicate done) {
    if (finds_room(done)) return;
    RunObserver* const observer = RunObserver::of(*set_.run);
    if (observer != nullptr) observer->stall_begins(resource);
    const uint32_t batch = resource == Resource::kWait ? 1 : batch_;
    uint32_t ran = 0;
    scheduler_.help_until([&](bool idle) {
      if (idle || ++ran >= batch || scheduler_.tasks_are_long()) {
        ran = 0;
        reclaim();
        if (observer != nullptr) observer->reclaims();
        return done();
      }

      return false;
    });
    if (observer != nullptr) observer->stall_ends();
  }

  struct Slot {
    SuccessorCursor cursor;
    Ring* ring;
    KernelProfile* profile;
    rondo_task_id id;     // 0 while it is free.
    uint32_t edge_count;  // From its predecessors, charged to its ring.
    uint16_t cell;        // The predictor's, with kIsPassed.
    uint8_t state;
    // With kHasRoom:
    uint8_t spill_order;
    void* spill;
    uint32_t use_count;
    TaskIndex next_by_id;
  };
  // Bits of Slot::state.
  static constexpr uint8_t kHasRoom = 1;   // For its uses in the map, and whatever else spills.
  static constexpr uint8_t kIsListed = 2;  // In the map.
  static constexpr uint8_t kIsPassed = 4;  // To the predictor.
  static constexpr uint8_t kBorrows = 8;   // It is listed, and has the predictor's descriptors.

  // A predicted task's line for arguments is free for these.
  static constexpr uint32_t kMostExpectedScalars = sizeof(InlineArgs) / sizeof(uint64_t);

  Predictor& predictor() { return *predictor_.data(); }  // Not in the minimal library.
  bool add_with_predictor(const Submission& submission, rondo_task_id id, Ring& ring,
                          uint64_t manual);
  TaskIndex add_expected_with_room(const Submission& submission, rondo_task_id id, Ring& ring);
  bool wait_as_predicted(const rondo_tensor& tensor, bool write, rondo_task_id next_id);
  std::span<const TaskIndex> expected_predecessors();
  void link_expected(TaskIndex task, Ring& ring);
  void clear_cells();
  void clear_cells_if_due();
  void pass(TaskIndex task, rondo_task_id next_id);
  void list_predicted() {
    if (!kIsMinimal && predictor().has_unvisited()) list_latest();
  }
  void list_latest();

  // kNoTask for a gang that is refused.
  TaskIndex add_inferred(const Submission& submission, rondo_task_id id, Ring& ring,
                         uint64_t manual);
  void reclaim_if_due();
  TaskIndex take_slot(KernelProfile& profile, rondo_task_id id, Ring& ring, uint8_t state);
  TaskIndex open_slot(const Submission& submission, rondo_task_id id, Ring& ring, Carver& spill);
  void give_room(Slot& slot, uint32_t use_count, void* spill, size_t spill_bytes);
  void begin_in_map(TaskIndex task, uint64_t manual);
  [[nodiscard]] bool has_table_room(uint32_t use_count) const;
  bool admit_plan(TaskIndex task);
  [[nodiscard]] uint64_t edge_room(const Ring& ring) const {
    return std::min<uint64_t>(ring.dep_pool.room(), free_chunks_.room());
  }
  void add_explicit_edges(const Submission& submission);
  void await_edge_room(const Ring& ring);
  bool add_edge(TaskIndex from, Successor to);
  template <class Add>
  bool add_edges(TaskIndex task, std::span<const TaskIndex> predecessors, Ring& ring, Add add);
  void link(TaskIndex task, std::span<const TaskIndex> predecessors, Ring& ring);
  void link_in_order(TaskIndex task, Ring& ring);
  void reclaim_stragglers();
  void free_slot(Finished finished);
  void free_room(TaskIndex task);
  TaskIndex& id_bucket(rondo_task_id id) { return by_id_[id & (by_id_.size() - 1)]; }

  TaskSet set_;
  Scheduler& scheduler_;
  FinishedLogs logs_;
  SparseArray<TaskSlotState> states_;
  SparseArray<TaskLaunch> launches_;
  SparseArray<InlineArgs> inline_args_;
  SparseArray<Slot> slots_;
  SparseArray<TensorMap::Use> inline_uses_;
  SlotPool free_slots_;
  SparseArray<SuccessorChunk> chunks_;
  IndexPool free_chunks_;
  SparseArray<TaskIndex> by_id_;  // Kept up only from the first explicit edge on.
  bool indexes_ids_ = false;
  bool has_waited_ = false;  // Since stragglers were last looked for.
  bool is_predicting_ = false;
  uint32_t until_reclaim_ = 1;
  uint32_t batch_ = 1;
  uint64_t slot_capacity_ = 0;
  uint64_t edge_capacity_ = 0;
  uint64_t use_capacity_ = 0;  // Bounds the views that cannot be evicted.
  uint64_t use_count_ = 0;
  TensorMap map_;
  SpillArena spill_;
  KernelsInFlight kernels_;
  std::array<Predictor, kIsMinimal ? 0 : 1> predictor_;
};

}  // namespace rondo
