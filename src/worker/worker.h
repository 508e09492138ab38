// A worker: an Engine, and the queue in which threads and asynchronous runs wait their turn on it.
//
// Callables and run handles may outlive rondo_worker_destroy, so that ends only the Engine; this
// shell goes with the last of them.
#pragma once

#include "base/references.h"
#include "worker/engine.h"

namespace rondo {

class Worker;
struct AsyncRun;

struct BoundCallable {
  BoundCallable(Worker& owner, const Allocator& allocator) : worker(owner), callable(allocator) {}
  void drop();

  Worker& worker;
  References references;  // The user's, and one for each run.
  Callable callable;
};

// A place in the queue: a blocked thread's, or an asynchronous run's.
struct Waiter {
  Waiter* next = nullptr;
  AsyncRun* run = nullptr;
};

struct AsyncRun {
  enum class State { kQueued, kRunning, kDone };

  explicit AsyncRun(Worker& owner) : worker(owner) {}
  [[nodiscard]] bool keep(const RunRequest& given, const Allocator& allocator);

  Worker& worker;
  BoundCallable* callable = nullptr;
  RunRequest request{};
  Array<std::byte> storage;  // For what `request` points to.
  rondo_run_stats stats{};
  rondo_error error{};
  // Guarded by the worker's lock.
  Waiter waiter;
  State state = State::kDone;
  uintptr_t starting_thread = 0;
  bool orphaned = false;  // Released before its end.
};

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
  Status prewarm(const Callable* callable, const rondo_call_config* config, rondo_error* error);
  Status run(BoundCallable& callable, const rondo_args* args, const rondo_call_config* config,
             rondo_run_stats* stats, rondo_error* error);
  Status start_run(BoundCallable& callable, const rondo_args* args, const rondo_call_config* config,
                   AsyncRun*& out, rondo_error* error);
  Status wait_for_run(AsyncRun& run, uint64_t patience_ns, rondo_run_stats* stats,
                      rondo_error* error);
  void release_run(AsyncRun& run);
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
  class Blocked;
  [[nodiscard]] bool is_inherited() const { return epoch_ != platform::process_epoch(); }

  // These are called with the lock held, though those that wait or run let go of it meanwhile.
  Status check_usable(rondo_error* error) const;
  [[nodiscard]] bool is_inside_run() const;
  // With `may_be_awaited`, it gives up if the run in progress seems to wait for this very thread.
  Status take_turn(const Interrupts& interrupts, rondo_error* error, bool may_be_awaited = false);
  void begin_turn(const Interrupts& interrupts);
  [[nodiscard]] bool has_started_a_run() const;
  void leave_turn();
  Status check_for_cycle(rondo_error* error);
  [[nodiscard]] bool waits_for(const Worker& other) const;
  void enqueue(Waiter& waiter);
  void dequeue(Waiter& waiter);
  void signal_change();
  void await_change(const Interrupts& interrupts, uint64_t deadline_ns);
  bool run_first_in_queue();
  void end_async_run(AsyncRun& run, bool has_turn);
  void recycle(AsyncRun& run);

  void end_turn();
  void drive();
  template <class Body>
  Status in_turn(rondo_error* error, Body body, bool may_be_awaited = false);

  Allocator allocator_;
  References references_;  // The user's, and one for each callable and run handle.
  uint32_t epoch_ = 0;
  Engine* engine_ = nullptr;
  bool is_held_up_ = false;  // Scratch of check_for_cycle(), under the lock of the list.

  Mutex mutex_;  // Guards all that follows.
  uintptr_t turn_holder_ = 0;
  uint64_t turn_began_ns_ = 0;
  uint64_t turn_deadline_ns_ = 0;
  const AsyncRun* running_ = nullptr;
  Blocked* first_blocked_ = nullptr;
  Waiter* first_ = nullptr;
  Waiter* last_ = nullptr;
  Waiter* spare_runs_ = nullptr;
  bool has_blocks_to_free_ = false;  // Once no run is left.
  bool closed_ = false;
  bool has_driver_ = false;  // Without one, whoever waits carries out the asynchronous runs.
  uint32_t sleeper_count_ = 0;
  std::atomic<uint32_t> changes_{0};  // What they sleep on; relaxed, since the lock orders it.
};

// Lists the calling thread, which has the worker's lock, as one that waits for the worker.
class Worker::Blocked {
 public:
  explicit Blocked(Worker& worker, const AsyncRun* awaited = nullptr)
      : awaited_(awaited),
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
  // It has only to wake up.
  [[nodiscard]] bool is_released() const {
    return awaited_ != nullptr && awaited_->state == AsyncRun::State::kDone;
  }
  [[nodiscard]] const Blocked* next() const { return next_; }

 private:
  uintptr_t thread_ = platform::thread_id();
  const AsyncRun* awaited_;
  Blocked** link_;
  Blocked* next_;
};

// Fills in what Engine::run() leaves out.
void finish_stats(rondo_run_stats& stats, const RunRequest& request);

}  // namespace rondo
