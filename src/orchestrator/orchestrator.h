// What an orchestration calls: it checks each request, and passes tasks to the InlineRunner or the
// TaskWindow, and to a GraphLog while the run is being recorded.
#pragma once

#include "orchestrator/backlog.h"
#include "orchestrator/block_table.h"
#include "orchestrator/inline_runner.h"
#include "replay/graph_log.h"

namespace rondo {

struct KernelTable {
  std::span<const Kernel> kernels;
  std::span<KernelProfile> profiles;
  uint32_t given_count = 0;  // The user's. The runtime's own kernel follows them.
};

class Orchestrator {
 public:
  Orchestrator(Scheduler& scheduler, const BlockTable& blocks)
      : scheduler_(scheduler),
        blocks_(blocks),
        window_(scheduler),
        inline_(scheduler, window_),
        backlog_(scheduler, window_) {}

  // ---- For the worker ----

  [[nodiscard]] bool create(const Allocator& allocator, bool runs_inline);
  Status size_rings(const rondo_runtime_env& sizes, rondo_error* error);
  [[nodiscard]] bool runs_inline() const { return inline_.enabled(); }
  [[nodiscard]] std::span<const Ring, RONDO_RING_COUNT> rings() const { return rings_; }

  void begin_run(const KernelTable& table, GraphLog* log);
  void begin_modelled_run(const rondo_args& args);  // Before a replay too.
  void end_run();                                   // Returns once every task has finished.
  [[nodiscard]] uint64_t task_count() const { return last_id_; }
  [[nodiscard]] rondo_runtime_env peaks() const;
  // Whether this thread is inside a call on `orch`, which an orchestration may lend to any thread.
  [[nodiscard]] bool is_busy_here() const {
    return busy_thread_.load(std::memory_order_relaxed) == thread_pointer();
  }
  // For the thread that has the turn: whether it is in the orchestration, and in no kernel.
  [[nodiscard]] bool is_open() const { return is_open_; }

  // Stamps of scopes are judged only on the thread that has the turn; see `has_turn`.
  Status check_args(const rondo_args& args, bool has_turn, rondo_error* error) const;
  Status check_view(const rondo_tensor* tensor, uint32_t access, bool has_turn,
                    rondo_error* error) const;

  // ---- For the orchestration; the C surface gives the meanings ----

  Status submit(const rondo_task* task, rondo_task_id* out_id) {
    if (!is_open_ || scheduler_.run().halted() || !is_plainly_valid(task)) [[unlikely]] {
      return submit_checked(&task, 1, false, 0, out_id);
    }
    return dispatch({{task, 1}, table_.kernels.data()}, out_id);
  }
  Status submit_checked(const rondo_task* const* members, uint32_t count, bool is_group,
                        uint32_t flags, rondo_task_id* out_id);
  Status scope_begin(uint32_t flags);
  Status scope_end();
  Status alloc(uint32_t dtype, uint32_t ndim, const int64_t* shape, rondo_tensor* out);
  Status wait(const rondo_tensor* tensor, uint32_t access);
  void fail(int32_t code, const char* message);
  [[nodiscard]] void* run_data() const { return scheduler_.run().run_data; }

  // ---- For calls that are built on those ----

  Status enter();  // Whether the orchestration may call in now.
  [[gnu::cold]] Status refuse(rondo_error& error, const char* call);  // Fails the run.
  [[nodiscard]] Children* children() const { return scheduler_.children(); }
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

  Membership membership;

 private:
  // Shuts the orchestrator for the length of a call that may run kernels, which must not call in.
  class Busy {
   public:
    explicit Busy(Orchestrator& owner) : owner_(owner) {
      owner_.is_open_ = false;
      owner_.busy_thread_.store(thread_pointer(), std::memory_order_relaxed);
    }
    Busy(const Busy&) = delete;
    Busy& operator=(const Busy&) = delete;
    ~Busy() {
      owner_.busy_thread_.store(nullptr, std::memory_order_relaxed);
      owner_.is_open_ = true;
    }

   private:
    Orchestrator& owner_;
  };

  [[nodiscard]] bool is_live(Origin origin) const {
    if (origin.worker() != blocks_.worker_tag()) return true;
    if (origin.is_block()) return blocks_.is_live(origin);
    return origin.depth() <= depth_ && scopes_[origin.depth()].origin == origin.bits();
  }

  // True for most valid plain tasks, and for no other.
  [[nodiscard]] bool is_plainly_valid(const rondo_task* task) const {
    if (task == nullptr || task->struct_size != sizeof(rondo_task) ||
        task->kernel >= table_.given_count)
      return false;
    const rondo_args& args = task->args;
    if (!is_plain(*task, table_.kernels[task->kernel]) ||
        (task->after_count | task->reserved) != 0 || task->config != nullptr ||
        args.tensor_count > RONDO_MAX_TENSORS || args.scalar_count > RONDO_MAX_SCALARS ||
        (args.tensors == nullptr && args.tensor_count != 0) ||
        (args.scalars == nullptr && args.scalar_count != 0)) {
      return false;
    }
    for (const rondo_arg& arg : std::span(args.tensors, args.tensor_count)) {
      const rondo_tensor* tensor = arg.tensor;
      if (tensor == nullptr || arg.reserved != 0 || !is_valid_access(arg.access) ||
          !rondo::is_plainly_valid(*tensor))
        return false;
      if ((tensor->flags | tensor->origin) == 0) [[likely]]
        continue;
      if ((tensor->flags != 0 && writes(arg.access)) || !is_live(Origin(tensor->origin)))
        return false;
    }
    return true;
  }

  [[gnu::always_inline]] Status dispatch(const Submission& submission, rondo_task_id* out_id) {
    if (is_watched_) [[unlikely]]
      return dispatch_watched(submission, out_id);
    return place(submission, out_id);
  }
  Status dispatch_watched(const Submission& submission, rondo_task_id* out_id);

  [[gnu::always_inline]] Status place(const Submission& submission, rondo_task_id* out_id) {
    const Busy busy(*this);
    const rondo_task& task = submission.members[0];
    const Kernel& kernel = submission.kernels[task.kernel];
    const rondo_task_id id = ++last_id_;
    if (submission.is_plain && inline_.accepts(kernel) && !scheduler_.run().status()) {
      ring_->task_window.touch();
      if (inline_.run(kernel, task.args, id)) [[unlikely]]
        window_.adopt(submission, id, *ring_, scopes_[depth_].manual);
    } else if (!schedule(submission)) [[unlikely]] {
      if (out_id != nullptr) *out_id = 0;
      return scheduler_.run().status();
    }
    if (out_id != nullptr) *out_id = id;
    return RONDO_OK;
  }

  bool schedule(const Submission& submission);
  void note_submit(const Submission& submission);
  Status admit(const Submission& submission, std::span<rondo_task> members, rondo_error* error);
  Status check_space(const rondo_tensor& tensor, rondo_error* error) const;
  Status check_task(const rondo_task& task, rondo_error* error) const;
  Status check_placement(const rondo_task& task, rondo_error* error) const;
  Status read_members(const rondo_task* const* members, uint32_t count, bool is_group,
                      rondo_error* error);
  void open_scope(bool manual);
  [[nodiscard]] uint32_t ring_index() const {
    return std::min<uint32_t>(depth_, RONDO_RING_COUNT - 1);
  }

  Scheduler& scheduler_;
  const BlockTable& blocks_;
  KernelTable table_;
  GraphLog* log_ = nullptr;
  Ring* ring_ = nullptr;  // The current scope's.
  rondo_task_id last_id_ = 0;
  uint32_t depth_ = 0;
  bool is_open_ = false;
  bool in_run_ = false;
  bool is_watched_ = false;                  // By a log or an observer.
  std::atomic<void*> busy_thread_{nullptr};  // Relaxed: a thread looks only for itself.
  TaskWindow window_;
  InlineRunner inline_;
  Backlog backlog_;
  Ring rings_[RONDO_RING_COUNT];
  Scope scopes_[RONDO_MAX_SCOPE_DEPTH + 1] = {};
  uint64_t scope_serial_ = 0;
  Array<rondo_task> members_;  // Of the node being checked, at this release's size.
  Allocator allocator_;
  rondo_runtime_env sizes_{};
};

}  // namespace rondo
