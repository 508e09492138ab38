// The tasks in flight in a streamed run: their slots, their edges, and the return of both once a
// core reports them finished. Only the submitting thread uses it.
#pragma once

#include "base/function_ref.h"
#include "orchestrator/run_observer.h"
#include "orchestrator/tensor_map.h"
#include "ring/ring.h"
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
  void end_run();

  TensorMap& map() { return map_; }
  KernelsInFlight& kernels() { return kernels_; }
  [[nodiscard]] uint32_t in_flight() const { return free_slots_.in_use(); }
  [[nodiscard]] TaskIndex next_slot() const { return free_slots_.peek(); }

  // Whether the node would fit once all else has finished; only a huge group does not.
  [[nodiscard]] bool could_hold(const Submission& submission) const;

  // Infers the node's edges and lets it run, helping out while its ring is full. False if it is a
  // gang that the chip has too few cores for.
  [[nodiscard]] bool add(const Submission& submission, rondo_task_id id, Ring& ring,
                         uint64_t manual);

  // Gives next_slot() to the task that has just deferred while it ran inline.
  void adopt(const Submission& submission, rondo_task_id id, Ring& ring, uint64_t manual);

  void reclaim();

  // Runs ready tasks until only `kept` are in flight, or one is long, or another core sleeps.
  void work_down_to(uint32_t kept);

  // Returns once the orchestration may touch the view.
  void wait_for(const rondo_tensor& tensor, bool write);
  void wait_for_all();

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
    uint32_t unfetched = 0;
    scheduler_.help_until([&](bool idle) {
      if (idle || ++ran >= batch || scheduler_.tasks_are_long()) {
        ran = 0;
        reclaim();
        if (observer != nullptr) observer->reclaims();
        return done();
      }
      prepare_next_batch(ran, unfetched);
      return false;
    });
    if (observer != nullptr) observer->stall_ends();
  }

  struct Slot {
    SuccessorCursor cursor;
    Ring* ring;
    KernelProfile* profile;
    void* spill;
    rondo_task_id id;  // 0 while it is free.
    uint32_t spill_bytes;
    uint32_t use_count;
    uint32_t edge_count;  // From its predecessors, charged to its ring.
    TaskIndex next_by_id;
  };

  TaskIndex open_slot(const Submission& submission, rondo_task_id id, Ring& ring, uint64_t manual,
                      Carver& spill);
  [[nodiscard]] bool has_table_room(uint32_t use_count) const;
  void prefetch_slot(uint32_t ahead);
  void prepare_next_batch(uint32_t ran, uint32_t& unfetched);
  void add_explicit_edges(const Submission& submission);
  void await_edge_room(const Ring& ring);
  bool add_edge(TaskIndex from, Successor to);
  template <class Add>
  bool add_edges(TaskIndex task, Ring& ring, Add add);
  void link(TaskIndex task, Ring& ring);
  void link_in_order(TaskIndex task, Ring& ring);
  void drain_logs();
  void reclaim_stragglers();
  void free_slot(Finished finished);
  TaskIndex& id_bucket(rondo_task_id id) { return by_id_[id & (by_id_.size() - 1)]; }

  TaskSet set_;
  Scheduler& scheduler_;
  FinishedLogs logs_;
  SparseArray<TaskSlotState> states_;
  SparseArray<TaskLaunch> launches_;
  SparseArray<InlineArgs> inline_args_;
  SparseArray<Slot> slots_;
  SparseArray<TensorMap::Use> inline_uses_;
  IndexPool free_slots_;
  SparseArray<SuccessorChunk> chunks_;
  IndexPool free_chunks_;
  SparseArray<TaskIndex> by_id_;  // Kept up only from the first explicit edge on.
  bool indexes_ids_ = false;
  bool has_waited_ = false;  // Since stragglers were last looked for.
  uint32_t batch_ = 1;
  uint64_t slot_capacity_ = 0;
  uint64_t edge_capacity_ = 0;
  uint64_t use_capacity_ = 0;  // Bounds the views that cannot be evicted.
  uint64_t use_count_ = 0;
  TensorMap map_;
  SpillArena spill_;
  KernelsInFlight kernels_;
};

}  // namespace rondo
