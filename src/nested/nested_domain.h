// The handle that rondo_kernel_orch() gives, and the light domain behind it. It lives from that
// call until the kernel has returned and all its tasks have ended, and shares nothing with other
// domains.
#pragma once

#include "nested/nested_executor.h"
#include "nested/nested_scopes.h"
#include "nested/nested_window.h"
#include "orchestrator/orchestrator.h"

namespace rondo {

class NestedDomain final : public KernelOrch, public KernelDomain {
 public:
  // The call's handle, made at the first request. Null if memory is out.
  static rondo_orch* handle_of(ActiveCall& active);

  Status submit(const rondo_task* task, rondo_task_id* out_id) override;
  Status submit_group(const rondo_task* const* members, uint32_t count, uint32_t flags,
                      rondo_task_id* out_id) override;
  Status scope_begin(uint32_t flags) override;
  Status scope_end() override;
  Status alloc(uint32_t dtype, uint32_t ndim, const int64_t* shape, rondo_tensor* out) override;
  Status release(const rondo_tensor* tensor) override;
  Status wait(const rondo_tensor* tensor, uint32_t access) override;
  void fail(int32_t code, const char* message) override;
  Status enter() override {
    return is_open_here() && !run_.halted() ? Status{RONDO_OK} : wait_for_all();
  }
  [[gnu::cold]] Status refuse(rondo_error& error, const char* call) override;

  Status wait_for_all();

  void kernel_returns(ActiveCall& active) override;

  // Any thread, as `core`. Returns the kernel's own task if that ends the domain, and else null.
  TaskSlotState* end_task(NestedTask& task, uint32_t core);

 private:
  // Shuts the handle while other kernels may run on this thread.
  class Busy {
   public:
    explicit Busy(NestedDomain& owner) : owner_(owner) { owner_.set_user(nullptr); }
    Busy(const Busy&) = delete;
    Busy& operator=(const Busy&) = delete;
    ~Busy() { owner_.set_user(thread_pointer()); }

   private:
    NestedDomain& owner_;
  };

  NestedDomain(NestedExecutor& executor, ActiveCall& active);

  // Relaxed: any other thread needs only to find that it is not the user.
  [[nodiscard]] bool is_open_here() const {
    return user_.load(std::memory_order_relaxed) == thread_pointer() &&
           (kIsMinimal || !run_.is_model_held);
  }
  void set_user(void* thread) { user_.store(thread, std::memory_order_relaxed); }
  [[gnu::cold]] Status refuse_stranger();
  void destroy(NestedMemory::Cache& cache);

  // ---- nested_checks.cpp ----

  Status submit_checked(const rondo_task* const* given, uint32_t count, std::span<rondo_task> room,
                        bool is_group, uint32_t flags, rondo_task_id* out_id);
  Status read_members(const rondo_task* const* given, uint32_t count, std::span<rondo_task> room,
                      bool is_group, uint32_t flags);
  Status check_task(const rondo_task& task, rondo_error* error) const;
  Status check_view(const rondo_tensor& view, uint32_t access, rondo_error* error) const;
  Status check_stamp(const rondo_tensor& view, rondo_error* error) const;
  Status check_reach(const rondo_arg& arg, rondo_error* error) const;
  Status check_wait(const rondo_tensor* tensor, uint32_t access);

  // ---- nested_domain.cpp ----

  // These two are true for most valid requests, and for no other.
  [[nodiscard]] bool is_plainly_valid(const rondo_task* task) const;
  [[nodiscard]] bool is_plainly_valid(const rondo_tensor* view, uint32_t access) const;
  Status add(const Submission& submission, rondo_task_id* out_id);
  [[nodiscard]] NestedWindow::Order infer(const Submission& submission) const;
  [[nodiscard]] bool prefers_inline();
  [[nodiscard]] bool may_inline() const;
  void run_inline(NestedExecutor::Frame& frame, const Submission& submission);
  void adopt(NestedExecutor::Frame& frame, const Submission& submission);
  Status queue(const Submission& submission, NestedWindow::Order order);
  void describe(NestedTask& task, const Submission& submission);
  void wait_for(const rondo_tensor& tensor, uint32_t access);
  void wait_for_any();
  void wait_for_tasks(WindowMask tasks);
  void reclaim();
  [[gnu::cold]] Status run_out_of_memory(const char* call);

  // ---- nested_reductions.cpp ----

  // `members` are the submission's own, which it rewrites.
  Status add_reduction(const Submission& asked, std::span<rondo_task> members,
                       rondo_task_id* out_id);

  // ---- nested_heap.cpp ----

  [[nodiscard]] bool has_scopes();  // Makes them at their first use.
  uint64_t new_stamp();
  void* take_block(uint64_t bytes, uint64_t stamp, uint64_t budget);
  [[nodiscard]] uint64_t manual_scope(const Submission& submission) const {
    return scopes_ != nullptr && !submission.fills_or_folds() ? scopes_->manual_scope() : 0;
  }

  OrchHandle handle_;
  std::atomic<void*>
      user_;  // The kernel's thread; null in a call; this once the kernel has returned.
  NestedExecutor& executor_;
  NestedExecutor::PerCore& own_;  // Of the kernel's core.
  ActiveCall& active_;            // Until the kernel returns.
  TaskSlotState& parent_;
  RunState& run_;
  NestedScopes* scopes_ = nullptr;
  Reach read_only_;  // Of the kernel's RONDO_IN views.
  uint64_t task_count_ = 0;
  uint32_t depth_;  // Of the kernel's own task.
  int32_t priority_;
  uint32_t short_tasks_left_ = 0;  // They run inline, since the last that was timed was short.
  NestedWindow window_;
};

}  // namespace rondo
