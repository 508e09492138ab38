// What an orchestration calls. It checks each request and names what is wrong with it, tells the
// run's listener and observer, and passes it to the run's domain.
#pragma once

#include "base/build.h"
#include "memory/block_table.h"
#include "orchestrator/orch_handle.h"
#include "orchestrator/placement.h"
#include "orchestrator/reducer.h"
#include "orchestrator/use_watcher.h"

namespace rondo {

// A callable, as far as running it goes.
struct Program {
  rondo_orchestration_fn orchestration;
  void* user_data;
  KernelTable table;
  UseWatcher* use_watcher = nullptr;
};

// The refusals that a kernel's handle shares.
Status check_scope_begin(uint32_t flags, uint32_t depth, rondo_error* error);
void describe_exhausted_heap(uint64_t bytes, uint64_t held, uint32_t ring, uint64_t budget,
                             rondo_error* error);

class Orchestrator {
 public:
  Orchestrator(Run& run, Scheduler& scheduler, const Spaces& spaces, const BlockTable& blocks)
      : run_(run), scheduler_(scheduler), spaces_(spaces), blocks_(blocks) {}
  Orchestrator(const Orchestrator&) = delete;
  Orchestrator& operator=(const Orchestrator&) = delete;
  ~Orchestrator() {
    if (kReduces) allocator_.destroy(reducer_);
  }

  // ---- For the worker ----

  [[nodiscard]] bool create(const Allocator& allocator, Children* children, Placement* placement);
  [[nodiscard]] Run& run() const { return run_; }

  [[nodiscard]] rondo_orch* handle() { return reinterpret_cast<rondo_orch*>(&handle_); }
  static Orchestrator* of(const RunState& run) {
    return reinterpret_cast<OrchHandle*>(run.orch)->of_run;
  }

  // Before each run, streamed or not: kernels may submit in either.
  void set_kernels(const KernelTable& table) {
    table_ = table;
    run_.state.orch = handle();
  }

  // Calls the orchestration, and returns once every task has finished. `listener` may be null.
  void stream(const Program& program, const rondo_args& args, CallListener* listener);

  // For a replay's reducing tasks.
  [[nodiscard]] bool reserve_private_memory(uint64_t bytes) {
    return run_.private_memory.grow(spaces_.allocator(0), bytes, bytes);
  }

  // Whether the orchestration that was called last asked for `run_data`.
  [[nodiscard]] bool gave_run_data() const {
    return gave_run_data_.load(std::memory_order_relaxed);
  }

  // Whether this thread is inside a call on `orch`, which an orchestration may lend to any thread.
  [[nodiscard]] bool is_busy_here() const { return is_user() && !is_open(); }
  // Whether this thread runs the orchestration or was the last to use `orch`, and is in no kernel.
  [[nodiscard]] bool is_open_here() const { return is_user() && is_open(); }

  // Whether an orchestration is running, and is in no call on `orch`.
  [[nodiscard]] bool is_open() const { return is_open_.load(std::memory_order_relaxed); }

  // Stamps of scopes are judged only on the thread that has the turn; see `has_turn`.
  Status check_args(const rondo_args& args, bool has_turn, rondo_error* error) const;
  Status check_view(const rondo_tensor* tensor, uint32_t access, bool has_turn,
                    rondo_error* error) const;

  // ---- For the orchestration; the C surface gives the meanings ----

  Status submit(const rondo_task* task, rondo_task_id* out_id) {
    if (!is_open_here()) [[unlikely]]
      return submit_checked(&task, 1, false, 0, out_id);
    if (run_.root.is_predicting()) return submit_predicted(task, out_id);
    return submit_unpredicted(task, out_id);
  }
  Status submit_group(const rondo_task* const* members, uint32_t count, uint32_t flags,
                      rondo_task_id* out_id) {
    return submit_checked(members, count, true, flags, out_id);
  }
  Status scope_begin(uint32_t flags);
  Status scope_end();
  Status alloc(uint32_t dtype, uint32_t ndim, const int64_t* shape, rondo_tensor* out);
  Status release(const rondo_tensor* tensor);
  Status wait(const rondo_tensor* tensor, uint32_t access);
  void fail(int32_t code, const char* message);
  [[nodiscard]] void* run_data() const {
    gave_run_data_.store(true, std::memory_order_relaxed);
    return run_.state.run_data;
  }

  // ---- For calls that are built on those ----

  Status enter();  // Whether the orchestration may call in now.
  [[gnu::cold]] Status refuse(rondo_error& error, const char* call);  // Fails the run.
  [[nodiscard]] Children* children() const { return unless_minimal(children_); }
  [[nodiscard]] uint32_t child_count() const {
    return children() != nullptr ? children()->count() : 0;
  }
  [[nodiscard]] uint32_t core_count() const { return scheduler_.chip_info().core_count; }
  [[nodiscard]] uint32_t target_count() const {
    return children() != nullptr ? children()->count() : scheduler_.chip_info().cube_count;
  }
  // Adds a checked node of the runtime's own kernel. On a pod that is a rank's part in a
  // collective; elsewhere it calls the function in its first scalar.
  Status submit_own(std::span<rondo_task> members);

  // ---- For the handles of kernels, on any thread ----

  [[nodiscard]] std::span<const Kernel> kernels() const { return table_.kernels; }
  [[nodiscard]] uint16_t worker_tag() const { return blocks_.worker_tag(); }
  [[nodiscard]] bool runs_inline() const { return runs_inline_; }

  // The tasks of one call, and what their submitter has to say in checking them.
  struct Request {
    const rondo_task* const* members;
    uint32_t count;
    bool is_group;
    uint32_t flags;
    std::span<rondo_task> room;  // Where they are copied to, at this release's size.
    uint64_t earlier_count;
    bool has_turn;
  };
  Status read_members(const Request& request, rondo_error* error) const;
  Status check_wait(const rondo_tensor* tensor, uint32_t access, bool has_turn,
                    rondo_error* error) const;
  void describe_large_gang(const Submission& submission, rondo_error* error) const;

  // True for most valid plain tasks, and for no task that is invalid in other than its views.
  [[nodiscard]] bool is_plain_but_for_views(const rondo_task* task) const {
    if (task == nullptr || task->struct_size != sizeof(rondo_task) ||
        task->kernel >= table_.given_count)
      return false;
    const rondo_args& args = task->args;
    return is_plain(*task, table_.kernels[task->kernel]) &&
           (task->after_count | task->reserved) == 0 && task->config == nullptr &&
           args.tensor_count <= RONDO_MAX_TENSORS && args.scalar_count <= RONDO_MAX_SCALARS &&
           (args.tensors != nullptr || args.tensor_count == 0) &&
           (args.scalars != nullptr || args.scalar_count == 0);
  }

 private:
  // Shuts the orchestrator for the length of a call that may run kernels, which must not call in.
  class Busy {
   public:
    explicit Busy(Orchestrator& owner) : owner_(owner) { owner_.set_open(false); }
    Busy(const Busy&) = delete;
    Busy& operator=(const Busy&) = delete;
    ~Busy() { owner_.set_open(true); }

   private:
    Orchestrator& owner_;
  };

  // Relaxed: whoever may use `orch` has been handed it in some ordered way. Any other thread needs
  // only to find that it is not the user.
  [[nodiscard]] bool is_user() const {
    return user_.load(std::memory_order_relaxed) == thread_pointer();
  }
  void set_open(bool open) { is_open_.store(open, std::memory_order_relaxed); }

  [[nodiscard]] Placement* placement() const { return unless_minimal(placement_); }
  [[nodiscard]] bool plainly_fits_stamp(const rondo_tensor& tensor) const;

  [[nodiscard]] bool plainly_fit_stamps(const rondo_args& args) const;

  Status submit_predicted(const rondo_task* task, rondo_task_id* out_id);
  Status submit_unpredicted(const rondo_task* task, rondo_task_id* out_id);

  // True for most valid plain tasks, and for no other.
  [[nodiscard]] bool is_plainly_valid(const rondo_task* task) const {
    if (!is_plain_but_for_views(task)) return false;
    const rondo_args& args = task->args;
    for (const rondo_arg& arg : std::span(args.tensors, args.tensor_count)) {
      const rondo_tensor* tensor = arg.tensor;
      if (tensor == nullptr || arg.reserved != 0 || !is_plain_access(arg.access) ||
          !rondo::is_plainly_valid(*tensor))
        return false;
      if ((tensor->flags | tensor->origin) == 0) [[likely]]
        continue;
      if ((tensor->flags != 0 && writes(arg.access)) ||
          (tensor->origin != 0 && !plainly_fits_stamp(*tensor)))
        return false;
    }
    return true;
  }

  RONDO_HOT_INLINE Status dispatch(const Submission& submission, rondo_task_id* out_id) {
    if (is_watched_) [[unlikely]]
      return dispatch_watched(submission, out_id);
    return add(submission, out_id);
  }
  void run_callers_tasks();
  Status dispatch_watched(const Submission& submission, rondo_task_id* out_id);

  RONDO_HOT_INLINE Status add(const Submission& submission, rondo_task_id* out_id) {
    const Busy busy(*this);
    if (!run_.root.add(submission)) [[unlikely]]
      return refuse_gang(submission, out_id);
    if (out_id != nullptr) *out_id = run_.root.task_count();
    return RONDO_OK;
  }

  Status dispatch_reduction(const Submission& submission, rondo_task_id* out_id);
  Status add_part(const Submission& part, std::span<rondo_task> members);
  Status refuse_node(const Submission& submission, rondo_error& error);
  Status submit_checked(const rondo_task* const* members, uint32_t count, bool is_group,
                        uint32_t flags, rondo_task_id* out_id);
  Status place_and_add(const Submission& submission, rondo_task_id* out_id);
  [[gnu::cold]] Status refuse_gang(const Submission& submission, rondo_task_id* out_id);
  Status admit(const Submission& submission, std::span<rondo_task> members, rondo_error* error);
  Status check_stamp(const rondo_tensor& tensor, bool has_turn, rondo_error* error) const;
  Status check_scattered_stamp(const rondo_tensor& tensor, const Footprint& print,
                               rondo_error* error) const;
  Status check_task(const rondo_task& task, const Request& request, rondo_error* error) const;
  Status check_device_task(const rondo_task& task, bool is_group, rondo_error* error) const;
  Status check_placement(const rondo_task& task, rondo_error* error) const;

  OrchHandle handle_{nullptr, this};
  Run& run_;
  Scheduler& scheduler_;
  const Spaces& spaces_;
  const BlockTable& blocks_;
  Allocator allocator_;
  Reducer* reducer_ = nullptr;  // Null until a task reduces.
  Children* children_ = nullptr;
  Placement* placement_ = nullptr;  // Null without devices.
  KernelTable table_;
  bool runs_inline_ = false;
  CallListener* listener_ = nullptr;
  UseWatcher* use_watcher_ = nullptr;
  bool has_callers_tasks_ = false;  // This run has submitted some. It is then watched too.
  bool is_watched_ = false;         // By a listener, an observer, a placement or a model.
  bool bars_short_way_ = false;  // Of predicted tasks: any of those but a listener that only logs.
  mutable std::atomic<bool> gave_run_data_{false};  // Relaxed, as for `user_`.
  std::atomic<bool> is_open_{false};
  std::atomic<bool> is_in_run_{false};  // Relaxed: it only chooses between two refusals.
  std::atomic<void*> user_{nullptr};    // The thread that used `orch` last.
  // Other workers' stamps that were live in this run, since asking takes a lock that all share.
  struct ForeignStamp {
    uint64_t origin = 0;
    BlockTable::Extent extent;
  };
  mutable ForeignStamp foreign_stamps_[kIsBare ? 1 : 4];
  Array<rondo_task> members_;  // Of the node being checked, at this release's size.
};

}  // namespace rondo
