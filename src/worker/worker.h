// A worker: an Engine, and the queue in which threads and started runs wait for it. Most calls take
// turns, and have the worker to themselves. Runs of concurrent callables overlap; see RunOrder.
//
// Callables and run handles may outlive rondo_worker_destroy, so that ends only the Engine; this
// shell goes with the last of them.
#pragma once

#include "base/function_ref.h"
#include "worker/concurrent_runs.h"

namespace rondo {

class Worker {
 public:
  explicit Worker(const Allocator& allocator) : allocator_(allocator) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // The C surface gives the meanings. Stats have passed check_struct_size.
  static Status create(const rondo_worker_options* given, MakeChildren make_children, Worker*& out,
                       rondo_error* error);
  Status destroy();
  Status bind(const rondo_callable_desc* desc, BoundCallable*& out, rondo_error* error,
              std::span<const uint32_t> path = {});
  Status serve(rondo_error* error);
  // `callable` may be null.
  Status prewarm(BoundCallable* callable, const rondo_call_config* config, rondo_error* error);
  Status run(BoundCallable& callable, const rondo_args* args, const rondo_call_config* config,
             rondo_run_stats* stats, rondo_error* error) {
    if constexpr (!kIsMinimal) {
      if (callable.callable.is_concurrent())
        return run_concurrently(callable, args, config, stats, error);
    }
    return run_in_turn(callable, args, config, stats, error);
  }
  Status run_in_turn(BoundCallable& callable, const rondo_args* args,
                     const rondo_call_config* config, rondo_run_stats* stats, rondo_error* error);
  // `out` is set before the run can end.
  Status start_run(BoundCallable& callable, const rondo_args* args, const rondo_call_config* config,
                   rondo_run*& out, rondo_error* error);
  Status wait_for_run(RunRecord& run, uint64_t patience_ns, rondo_run_stats* stats,
                      rondo_error* error);
  void release_run(RunRecord& run);
  Status wait(uint64_t patience_ns, rondo_error* error);
  Status trim(rondo_error* error);
  Status allocate(uint32_t space, uint32_t dtype, uint32_t ndim, const int64_t* shape,
                  rondo_tensor& out, rondo_error* error);
  Status copy(const rondo_tensor* to, const rondo_tensor* from, rondo_error* error);
  Status free(const rondo_tensor* tensor, rondo_error* error);

  Status check_process(rondo_error* error) const;
  // Only for callers that hold the worker's own handle, which ends with the Engine.
  [[nodiscard]] Engine& engine() const { return *engine_; }
  [[nodiscard]] const Allocator& allocator() const { return allocator_; }
  void drop();

  Worker* next_in_process = nullptr;  // For as long as it has its Engine.

 private:
  friend ConcurrentRuns;
  class Blocked;

  // In `turn_holder_`, while concurrent runs are active and no call has the turn.
  static constexpr uintptr_t kOverlapping = UINTPTR_MAX;

  // Where the calling thread is.
  struct Inside {
    RunSlot* slot = nullptr;   // Null outside the worker's runs.
    RunRecord* run = nullptr;  // Null also in the run that has the turn.
    uint32_t core = SharedRun::Place::kNoCore;
    bool orchestrates = false;
    bool reports = false;  // It is in an `on_done`, and has no slot.

    explicit operator bool() const { return slot != nullptr || reports; }
    [[nodiscard]] SharedRun::Place place() const;
  };

  // The thread that is to complete a deferred task, or one that a kernel has started, looks like
  // any other. Were it to wait for the run, neither would end. All that shows is that nothing
  // happens, so each call says how little of that it takes to refuse it.
  enum class Wariness : uint8_t {
    kNone,  // The thread has asked about an open completion, or the run's timeout is long past.
    kSome,  // Or a deferral has been open for long, and no core has had anything to do.
    kFull,  // Or a deferral has been open, or the timeout past, for a short time.
  };
  struct Wait {
    Interrupts interrupts;
    Wariness wariness = Wariness::kNone;
    uint64_t end_ns = platform::kForever;  // After that it is RONDO_PENDING.
    RunRecord* run = nullptr;              // That it waits to begin, or to end.
    uint64_t last_call = 0;                // Unless it is 0, it waits for no later one.
    Waiter* turn = nullptr;                // If it waits for that place's turn.
  };

  // A block to free once the calls up to `call` have ended.
  struct LateFree {
    Origin block;
    uint64_t call;
  };

  [[nodiscard]] bool is_inherited() const {
    return !kIsBare && epoch_ != platform::process_epoch();
  }
  [[nodiscard]] ConcurrentRuns* concurrent() const { return unless_minimal(concurrent_); }
  template <class Body>
  Status in_turn(rondo_error* error, Body body, Wariness wariness = Wariness::kNone);
  void end_turn();
  void end_engine();
  static void report(const rondo_call_config& config, Status status);

  // All that follow are called with the lock held, though those that wait or run let go of it
  // meanwhile.

  void free_later(const rondo_tensor& tensor);
  void free_what_is_due();

  // ---- turns.cpp ----

  [[nodiscard]] bool is_turn_taken() const {
    return turn_holder_ != 0 && (kIsMinimal || turn_holder_ != kOverlapping);
  }
  [[nodiscard]] bool is_idle() const { return turn_holder_ == 0 && first_ == nullptr; }
  [[nodiscard]] Inside locate() const { return is_idle() ? Inside{} : locate_in_runs(); }
  [[nodiscard]] Inside locate_in_runs() const;
  Status check_usable(const Inside& inside, rondo_error* error) const;
  Status take_turn(const Interrupts& interrupts, Wariness wariness, rondo_error* error);
  void begin_turn(const Interrupts& interrupts, uint64_t call);
  void leave_turn();
  void note_run_gone();
  [[nodiscard]] bool has_call_up_to(uint64_t call) const;
  void enqueue(Waiter& waiter);
  void dequeue(Waiter& waiter);

  // ---- waits.cpp ----

  void signal_change();
  Sleepers& sleepers_for(const Wait& wait);
  void await_change(Sleepers& sleepers, const Interrupts& interrupts, uint64_t deadline_ns);
  Status await(const Wait& wait, FunctionRef<bool()> is_over, rondo_error* error);
  [[nodiscard]] Wariness wariness_of_caller(Wariness of_a_stranger) const;
  [[nodiscard]] bool waits_for_turn(const RunRecord& run) const;
  Status check_awaited(RunRecord& run, FunctionRef<Status(const RunRecord&)> check);
  Status check_for_stall(const Wait& wait, uint64_t began_ns, rondo_error* error);

  // ---- cycles.cpp ----

  Status check_for_cycle(rondo_error* error);
  [[nodiscard]] bool waits_for(const Worker& other) const;
  template <class Predicate>
  bool any_carrier(Predicate holds) const;

  // ---- started_runs.cpp ----

  Status add_record(BoundCallable& callable, const RunRequest& request, bool is_blocking,
                    const Inside& inside, RunRecord*& out, rondo_error* error);
  Status await_run(RunRecord& run, uint64_t patience_ns, Wariness wariness, rondo_run_stats* stats,
                   rondo_error* error);
  bool carry_out_for(RunRecord* wanted);
  void carry_out(RunRecord& run, bool may_begin, bool is_driver = false);
  void recycle(RunRecord& run);

  // ---- drivers.cpp ----

  Status add_driver();
  void drive();
  [[nodiscard]] RunRecord* next_started() const;
  template <class Predicate>
  RunRecord* find_watched(Predicate holds) const;
  [[nodiscard]] bool should_watch() const;
  RunRecord* find_interrupted(Interrupts& soonest);
  void keep_a_driver_free();

  // ---- concurrent_calls.cpp ----

  // The first three take the lock.
  Status run_concurrently(BoundCallable& callable, const rondo_args* args,
                          const rondo_call_config* config, rondo_run_stats* stats,
                          rondo_error* error);
  bool carry_out_inner_run();
  Status ready_slots(BoundCallable& callable, const rondo_call_config& resolved,
                     rondo_error* error);
  Status begin_overlapping(rondo_error* error);
  Status prepare_concurrent(const BoundCallable& callable, const RunRequest& request,
                            const Inside& inside, rondo_error* error);
  [[nodiscard]] bool uses_devices(const Callable& callable, const rondo_args& args) const;
  [[nodiscard]] RunRecord* parent_for(const Inside& inside) const;
  void add_concurrent(RunRecord& run, const Inside& inside);
  [[nodiscard]] RunOrder::Queue queue() const { return {first_, is_turn_taken(), has_driver_}; }
  [[nodiscard]] Inside locate_among_concurrent() const;
  bool begin_inner_wait(RunRecord& run, const Inside& inside, SharedRun::Pause& pause);
  std::span<Kernel> begin_concurrent(RunRecord& run);
  void end_concurrent(RunRecord& run);
  void remove_from_order(RunRecord& run);
  [[nodiscard]] const Interrupts& interrupts_of(const RunRecord& parent) const;
  void note_inner_runs(const RunRecord& parent);

  Allocator allocator_;
  References references_;  // The user's, and one for each callable and run handle.
  uint32_t epoch_ = 0;
  uint32_t run_count_ = 0;  // As the options gave it.
  uintptr_t creating_thread_ = platform::thread_id();
  Engine* engine_ = nullptr;
  bool is_held_up_ = false;    // Scratch of check_for_cycle(), under the lock of the list.
  bool turn_reports_ = false;  // Only the turn's holder uses it.

  Mutex mutex_;  // Guards all that follows.
  uintptr_t turn_holder_ = 0;
  uint64_t turn_began_ns_ = 0;
  const RunRecord* running_ = nullptr;  // If a started run has the turn.
  ConcurrentRuns* concurrent_ = nullptr;
  Blocked* first_blocked_ = nullptr;
  Waiter* first_ = nullptr;
  Waiter* last_ = nullptr;
  Waiter* spare_runs_ = nullptr;
  bool has_blocks_to_free_ = false;  // Once no run is left.
  bool closed_ = false;              // It takes no more calls from outside.
  bool is_ending_ = false;           // And none is left.
  // Drivers carry out started runs. Without enough, whoever waits for one does.
  bool has_driver_ = false;
  bool lacks_drivers_ = false;
  uint32_t free_driver_count_ = 0;
  uint32_t placeless_report_count_ = 0;  // Runs that never began, and are reporting that.
  uint32_t watched_count_ = 0;  // Started runs that must report a timeout or cancel unasked.
  Sleepers sleepers_;           // Those whom any change may concern.
  // The minimal library hardly uses these. Last, they leave the rest within reach of short offsets.
  uint32_t sleeping_count_ = 0;  // Here and at the places of the queue.
  uint64_t last_call_ = 0;       // See Waiter::call.
  uint64_t turn_call_ = 0;
  uint64_t next_watch_ns_ = 0;
  Interrupts turn_interrupts_;
  Vector<LateFree> late_frees_{allocator_};  // Oldest first.
};

// Lists the calling thread, which has the worker's lock, as one that waits for the worker.
class Worker::Blocked {
 public:
  Blocked(Worker& worker, const Wait& wait)
      : wait_(wait),
        link_(&worker.first_blocked_),
        next_(std::exchange(worker.first_blocked_, this)) {
    if (next_ != nullptr) next_->link_ = &next_;
  }
  Blocked(const Blocked&) = delete;
  Blocked& operator=(const Blocked&) = delete;
  ~Blocked() {
    *link_ = next_;
    if (next_ != nullptr) next_->link_ = link_;
  }

  [[nodiscard]] uintptr_t thread() const { return thread_; }
  // It will return whatever else happens, or has only to wake up.
  [[nodiscard]] bool is_released() const {
    return wait_.end_ns != platform::kForever ||
           (wait_.run != nullptr && wait_.run->state == RunRecord::State::kDone);
  }
  [[nodiscard]] const Blocked* next() const { return next_; }

 private:
  uintptr_t thread_ = platform::thread_id();
  const Wait& wait_;
  Blocked** link_;
  Blocked* next_;
};

// Fills in what RunSlot::run() leaves out.
void finish_stats(rondo_run_stats& stats, const RunRequest& request);

}  // namespace rondo
