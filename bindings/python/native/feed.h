// The orchestration behind `with rondo.graph():`.
//
// The runtime lends its rondo_orch only to a callback, and a `with` block is none. So the block's
// thread queues requests here, and another thread, which runs the callback, carries them out. That
// thread never takes the GIL to submit, so it keeps up however busy the interpreter is.
//
// A block inside a job has a feed too. That one carries each request out at once, on the handle of
// the job's kernel.
#pragma once

#include <condition_variable>
#include <mutex>
#include <unordered_map>

#include "arguments.h"

namespace rondo::python {

// The run's `run_data`. One thread pushes. Nothing waits for the GIL or runs Python under `mutex_`.
class Feed {
  class Frame;

 public:
  // While it lives, this thread's job has lent its core to a run, whose code is not in the job.
  class OutsideJob {
   public:
    OutsideJob() = default;
    ~OutsideJob() { innermost_ = job_; }
    OutsideJob(const OutsideJob&) = delete;
    OutsideJob& operator=(const OutsideJob&) = delete;

   private:
    Frame* job_ = std::exchange(innermost_, nullptr);
  };
  // The callable's first kernel does nothing. Its tasks stand in the graph for a wait, or for the
  // views that a task has no room for.
  static constexpr uint32_t kMarker = 0;

  // `failures` has the methods `fail(exception, task)`, and `pin()` for the worker's memory.
  Feed(uintptr_t api, nb::object failures, Devices devices);

  // That of the job which this thread runs, made at the first call; None on a device.
  static nb::object of_job();
  [[nodiscard]] bool is_of_this_job() const { return frame_ != nullptr && frame_ == innermost_; }
  // In a job's feed, waits until all its tasks have ended.
  void await_children();
  [[nodiscard]] rondo_status status() const { return status_; }
  [[nodiscard]] nb::object failures() const { return failures_; }

  // Queues a task that calls `job()`. On a worker with devices, or if it reduces, that is
  // `job(stream, ordinal, arrays)`, where `stream` is None on a core.
  // `uses` has an access after each array. Returns its id, or 0 if the run has ended.
  rondo_task_id push(uint32_t kernel, nb::object job, const nb::list& uses, const nb::list& after,
                     int32_t priority, uint32_t label, bool is_for_device);

  // Has the run's thread take up tasks until this one has finished, or until the array may be
  // touched. They do not block, and return the number of the request.
  uint64_t request_task(rondo_task_id task);
  uint64_t request_array(nb::handle array, uint32_t access);

  // Each waits for a moment at most, so that the caller can see to Ctrl-C. True once the job has
  // returned, so many jobs have, the request has been carried out, or the run has ended.
  bool await_task(rondo_task_id task);
  bool await_finished(uint64_t count);
  bool await_request(uint64_t request);

  [[nodiscard]] bool is_finished(rondo_task_id task);
  [[nodiscard]] std::vector<rondo_task_id> unfinished_tasks();
  [[nodiscard]] bool has_ended();
  [[nodiscard]] uint64_t finished_count();

  // The orchestration returns once the queue is empty.
  void close();
  // Once the run has ended. Drops the jobs that never ran.
  void end();

  // When and where each job ran, up to a bound.
  struct Slice {
    uint64_t start_ns, end_ns;
    uint32_t label, core;
  };
  [[nodiscard]] nb::bytes slices();

  // Whether the calling thread is inside a job of any graph.
  static bool is_in_job() { return innermost_ != nullptr; }

  static int32_t orchestrate(rondo_orch* orch, const rondo_args* args, void* user_data);
  static int32_t run_on_core(const rondo_kernel_call* call) { return run_job(call, false); }
  static int32_t run_on_device(const rondo_kernel_call* call) { return run_job(call, true); }
  static int32_t run_marker(const rondo_kernel_call* /*call*/) { return 0; }

 private:
  struct View {
    rondo_tensor tensor;
    uint32_t access;
  };
  struct Request {
    bool is_wait = false;  // For its one view. Otherwise it is a task.
    uint32_t kernel = kMarker;
    int32_t priority = 0;
    std::vector<View> views{};
    std::vector<rondo_task_id> after{};
    rondo_task_id id = 0;
  };
  struct Job {
    nb::object function;
    uint32_t label = 0;
    bool reduces = false;
  };
  // A job in progress. A thread has several while one waits for its children.
  class Frame {
   public:
    Frame(Feed& root, const rondo_kernel_call& call, bool is_on_device);
    ~Frame();
    Frame(const Frame&) = delete;
    Frame& operator=(const Frame&) = delete;

    Feed& root;
    const rondo_kernel_call& call;
    bool is_on_device;
    nb::object feed;

   private:
    Frame* outer_;
  };

  [[nodiscard]] View view_of(nb::handle array, uint32_t access, bool is_for_device) const;
  rondo_task_id queue(Request request);
  std::vector<rondo_task_id> queue_markers(std::span<const View> views, rondo_task_id after);
  void hand_over();
  void note(rondo_status status);
  template <class Condition>
  bool await(Condition condition);
  rondo_status carry_out(rondo_orch* orch, const Request& request) const;
  static int32_t run_job(const rondo_kernel_call* call, bool is_on_device);
  void call(const Job& job, const rondo_kernel_call& call, bool is_on_device);

  static inline thread_local Frame* innermost_ = nullptr;

  const rondo_api& api_;
  nb::object failures_;
  Devices devices_;
  uint8_t token_ = 0;       // What a marker for a wait writes.
  Frame* frame_ = nullptr;  // In a job's feed, until the job returns. So is the next.
  rondo_orch* handle_ = nullptr;
  rondo_status status_ = RONDO_OK;  // Of the last call on that.

  std::mutex mutex_;  // Guards all that follows.
  std::condition_variable has_requests_, has_news_;
  std::vector<Request> requests_;
  std::unordered_map<rondo_task_id, Job> jobs_;  // Until each has returned.
  std::vector<Slice> slices_;
  rondo_task_id last_task_ = 0;
  uint64_t request_count_ = 0, carried_out_count_ = 0, finished_count_ = 0;
  // What the block waits for, so that no other job wakes it.
  rondo_task_id awaited_task_ = 0;
  uint64_t awaited_count_ = 0;
  bool is_closed_ = false, has_ended_ = false;
};

void define_feed(nb::module_& module);

}  // namespace rondo::python
