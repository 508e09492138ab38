/** @file
 * What a kernel is given. */
#ifndef RONDO_CPP_CALL_HPP
#define RONDO_CPP_CALL_HPP

#include <rondo/kernel.h>

#include <rondo/cpp/context.hpp>
#include <rondo/cpp/task.hpp>

#include <atomic>
#include <memory>

namespace rondo {
inline namespace v1 {

/** @cond */
namespace detail {

// Shared by a kernel and its Completion, so that a Completion which an exception drops does not
// fail the run ahead of that exception.
class Deferral {
 public:
  Deferral() = default;
  Deferral(const Deferral&) = delete;
  Deferral& operator=(const Deferral&) = delete;
  ~Deferral() { complete(-1); }

  void complete(int32_t user_code) noexcept {
    if (rondo_completion* open = raw.exchange(nullptr)) rondo_complete(open, user_code);
  }

  std::atomic<rondo_completion*> raw{nullptr};
};

// The test of Call::poll(), which stays among the held closures until it has said its last.
template <class Test>
struct Poll {
  Test test;
  ProgramContext& program;
  TaskId task;
  uint64_t number;

  // NOLINTNEXTLINE(bugprone-exception-escape): take() throws only for an entry that is not there.
  static rondo_status run(void* context) noexcept {
    Poll& self = *static_cast<Poll*>(context);
    rondo_status status = RONDO_OK;
    try {
      if (!self.test()) return RONDO_PENDING;
    } catch (...) {
      const int32_t code = self.program.log->record(self.task);
      status = code != 0 ? code : -1;
    }
    self.program.held->take(self.number, 1);
    return status;
  }
};

struct KernelGuard;

}  // namespace detail
/** @endcond */

class Orch;

/** The open end of a deferred task. Dropping it unfinished fails the run with code -1, unless its
 * kernel fails first. */
class Completion {
 public:
  Completion() = default;
  /** Takes the C surface's over. */
  explicit Completion(rondo_completion* raw) : deferral_(detail::share<detail::Deferral>()) {
    deferral_->raw.store(raw);
  }
  /** Leaves the other empty. */
  Completion(Completion&&) = default;
  /** Likewise. */
  Completion& operator=(Completion&&) = default;

  /** Ends the task; non-zero fails the run. Any thread. Later calls do nothing. */
  void complete(int32_t user_code = 0) noexcept {
    if (deferral_) deferral_->complete(user_code);
  }

  /** Whether the run has failed, timed out or been cancelled; false after complete(). */
  bool cancelled() const {
    const rondo_completion* open = deferral_ ? deferral_->raw.load() : nullptr;
    return open != nullptr && rondo_completion_cancelled(open) != 0;
  }

 private:
  friend class Call;
  std::shared_ptr<detail::Deferral> deferral_;
};

/** One block of a task, until its kernel returns. */
class Call : public Args {
 public:
  /** Also for use inside a kernel of the C kind. */
  explicit Call(const rondo_kernel_call& raw) : Args(raw.args), raw_(raw) {}
  /** @cond */
  Call(const rondo_kernel_call& raw, const detail::KernelContext& context, const void* frame)
      : Args(raw.args), raw_(raw), context_(&context), frame_(frame) {}
  /** @endcond */
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  /** A handle through which this block submits tasks of its own; see @ref nested. */
  Orch orch() const;

  /** Blocks, running nested tasks, until all that this block has submitted have ended. Throws if
   * the run has failed. */
  void wait() const { detail::check_run(rondo_kernel_wait(&raw_)); }

  /** The named kernel that is running, so that a recursion can submit it again. */
  Kernel kernel() const {
    if (context_ == nullptr || context_->index == detail::LambdaKernels::kNone)
      detail::throw_status(RONDO_INVALID_STATE, "only a kernel of Program::kernel() knows itself");
    return {context_->index, &context_->program->lambda_rule};
  }

  /** The task's id; in a nested task, its first ancestor's. */
  TaskId task() const { return raw_.task; }
  /** No two running kernels share one. */
  uint32_t core() const { return raw_.core; }
  /** The cube that the core belongs to. */
  uint32_t cube() const { return raw_.cube; }
  /** Below block_count(). */
  uint32_t block_index() const { return raw_.block_index; }
  /** The task's SPMD width. */
  uint32_t block_count() const { return raw_.block_count; }
  /** Position in the group; 0 outside one. */
  uint32_t member_index() const { return raw_.member_index; }
  /** Size of the group; 1 outside one. */
  uint32_t member_count() const { return raw_.member_count; }
  /** KernelOptions::scratch_bytes of memory, private to this core. */
  void* scratch() const { return raw_.scratch; }
  /** In a stream kernel, the CUstream to enqueue on, which is null on sim; else null. */
  void* stream() const { return raw_.stream; }
  /** In a stream kernel, its device's index in the worker; else 0. */
  uint32_t device() const { return raw_.device; }
  /** The Config's. */
  void* run_data() const { return raw_.run_data; }
  /** For the C surface. */
  const rondo_kernel_call& raw() const { return raw_; }

  /** One of the Config's `run_scalars`, which are bits. Read it as floating-point exactly if it
   * was given so. */
  template <class T>
  T run_scalar(size_t index) const {
    detail::check_index("run scalar", index, raw_.run_scalar_count);
    return detail::from_bits<T>(raw_.run_scalars[index], detail::Kind::unknown, "run scalar", index,
                                std::is_floating_point<T>());
  }

  /** Whether the run has failed, timed out or been cancelled: long kernels poll it. */
  bool cancelled() const { return rondo_kernel_cancelled(&raw_) != 0; }

  /** Fails without an exception: `return call.fail(3, "singular");` */
  int32_t fail(int32_t code, const std::string& message) const {
    return rondo_kernel_fail(&raw_, code, message.c_str());
  }

  /** Waits for every block of a sync-start task or group. Throws if the run has failed. */
  void barrier() const {
    const rondo_status status = rondo_kernel_barrier(&raw_);
    detail::check(status, status == RONDO_INVALID_STATE
                              ? "a barrier needs a sync-start task or a group"
                              : "the run ended at a barrier");
  }

  /** Keeps the task open past the kernel's return, holding no core. */
  Completion defer() const {
    Completion completion(nullptr);  // First, so that a lack of memory leaves no task open.
    rondo_completion* open = nullptr;
    detail::check(rondo_kernel_defer(&raw_, &open), "a block can defer only once");
    rondo_completion_cancelled(open);  // Shows that it has a holder, for whom a failed run waits.
    completion.deferral_->raw.store(open);
    deferral_ = completion.deferral_;
    return completion;
  }

  /** The same for work whose end must be asked for, as with MPI_Test. Once the kernel has returned,
   * idle cores call a copy of `test` until it returns true. It must not block. What it throws fails
   * the run. */
  template <class Test>
  void poll(Test test) const {
    if (context_ == nullptr)
      detail::throw_status(RONDO_INVALID_STATE, "a kernel of the C kind calls rondo_kernel_poll");
    detail::ProgramContext& program = *context_->program;
    using Poll = detail::Poll<Test>;
    const std::shared_ptr<Poll> held(new Poll{std::move(test), program, task(), 0});
    held->number = program.held->add(held);
    const rondo_status status = rondo_kernel_poll(&raw_, &Poll::run, held.get());
    if (status != RONDO_OK) program.held->take(held->number, 1);
    detail::check(status, "a block can defer only once");
  }

 private:
  friend struct detail::KernelGuard;
  const rondo_kernel_call& raw_;
  const detail::KernelContext* context_ = nullptr;
  const void* frame_ = nullptr;
  mutable std::shared_ptr<detail::Deferral> deferral_;
};

}  // namespace v1
}  // namespace rondo

#endif
