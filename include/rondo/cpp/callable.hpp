/** @file
 * Running a bound program, blocking or not. */
#ifndef RONDO_CPP_CALLABLE_HPP
#define RONDO_CPP_CALLABLE_HPP

#include <rondo/plugin_host.h>
#include <rondo/run.h>

#include <rondo/cpp/program.hpp>

namespace rondo {
inline namespace v1 {

/** @cond */
namespace detail {

// What a program keeps for one of its runs.
struct RunRecord {
  explicit RunRecord(const ProgramState& program) : listener(program.log), lease(program.held) {}

  Listener listener;
  HeldClosures::Lease lease;
};

using DoneHook = std::function<void(rondo_status)>;

inline void call_done_hook(void* hook, rondo_status how) noexcept {
  try {
    (*static_cast<const DoneHook*>(hook))(how);
  } catch (...) {  // NOLINT(bugprone-empty-catch): the run's status is already settled.
  }
}

template <class Rep, class Period>
uint64_t patience_ns(std::chrono::duration<Rep, Period> patience) {
  const double ns = std::chrono::duration<double, std::nano>(patience).count();
  return ns >= 1e19 ? UINT64_MAX : ns > 0 ? static_cast<uint64_t>(ns) : 0;
}

}  // namespace detail
/** @endcond */

/** A run in progress, for one thread at a time. Like the future of `std::async`, its destructor
 * waits; a failure that nobody asked for is then dropped. */
class Run {
 public:
  /** Leaves the other with nothing to wait for. */
  Run(Run&&) = default;
  /** Waits for this run first, as the destructor does. */
  Run& operator=(Run&& other) noexcept {
    raw_ = std::move(other.raw_);  // Before the record that the old run still uses.
    token_ = std::move(other.token_);
    record_ = std::move(other.record_);
    failure_ = std::move(other.failure_);
    stats_ = other.stats_;
    return *this;
  }

  /** Blocks until the run ends, and throws as Callable::run() does. It may be repeated. */
  const Stats& wait() {
    poll(UINT64_MAX);
    if (failure_) std::rethrow_exception(failure_);
    return stats_;
  }

  /** Whether the run ended, well or not, within `patience`. On a chip of one core this carries
   * the run out, however long that takes. */
  template <class Rep, class Period>
  bool wait_for(std::chrono::duration<Rep, Period> patience) {
    return poll(detail::patience_ns(patience));
  }

  /** Cancels without blocking. If the Config had a token, that is what this triggers. */
  void cancel() const noexcept { token_.cancel(); }

  /** Zeros until a wait has seen the end. Filled on failure too. */
  const Stats& stats() const { return stats_; }

 private:
  friend class Callable;
  struct Release {
    void operator()(rondo_run* raw) const { rondo_run_release(raw); }
  };

  Run(CancelToken token, const detail::ProgramState& program)
      : token_(std::move(token)), record_(new detail::RunRecord(program)) {}

  bool poll(uint64_t patience_ns) {
    if (!raw_) return true;
    rondo_error error;
    const rondo_status status = rondo_run_wait(raw_.get(), patience_ns, &stats_, &error);
    if (status == RONDO_PENDING) return false;
    // With no stats it was the wait that was refused, and the run goes on.
    if (status == RONDO_INVALID_STATE && stats_.host_wall_ns == 0) throw Error(error);
    if (status != RONDO_OK) failure_ = record_->listener.explain(error, stats_);
    raw_.reset();
    record_.reset();
    return true;
  }

  CancelToken token_;
  std::unique_ptr<detail::RunRecord> record_;
  std::exception_ptr failure_;
  Stats stats_ = detail::sized<Stats>();
  std::unique_ptr<rondo_run, Release> raw_;
};

/** A program bound to a worker. Any thread may run it, and it may outlive the worker. */
class Callable {
 public:
  /** Bound to nothing; running it throws. */
  Callable() = default;

  /** Binds to a worker of the C surface; otherwise use Worker::bind(). */
  Callable(rondo_worker* worker, const Program& program)
      : program_(program.state_.get()), floating_run_scalars_(program_->floating_run_scalars) {
    rondo_callable_desc desc = *program.desc();
    desc.user_data = new Binding{program.state_, desc.orchestration, desc.user_data};
    desc.release = &Binding::release;
    if (desc.orchestration != nullptr) desc.orchestration = &Binding::orchestrate;
    rondo_callable* bound = nullptr;
    detail::checked(rondo_bind_callable, worker, &desc, &bound);
    raw_.reset(bound);
  }

  /** Runs the orchestration on this thread, and returns when every task has ended. An exception
   * from one of the program's lambdas is thrown again here; any other failure is an Error. */
  Stats run(ArgList args = {}, const Config& config = {}) const {
    const detail::PackedArgs packed(args, program().scalar_rule());
    const rondo_args raw_args = packed.raw();
    check_run_scalars(config.run_scalars);
    rondo_call_config raw_config = config.raw();
    if (config.on_done) {
      raw_config.on_done = &detail::call_done_hook;
      raw_config.done_data = const_cast<detail::DoneHook*>(&config.on_done);
    }
    const detail::RunRecord record(program());
    Stats stats = detail::sized<Stats>();
    rondo_error error;
    if (rondo_run_prepared(raw(), &raw_args, &raw_config, &stats, &error) != RONDO_OK)
      std::rethrow_exception(record.listener.explain(error, stats));
    return stats;
  }

  /** The same without blocking. The tensors' memory must outlive the Run. */
  Run start(ArgList args = {}, const Config& config = {}) const {
    const detail::PackedArgs packed(args, program().scalar_rule());
    const rondo_args raw_args = packed.raw();
    check_run_scalars(config.run_scalars);
    rondo_call_config raw_config = config.raw();
    Run started(raw_config.cancel != nullptr ? config.cancel : CancelToken(), program());
    raw_config.cancel = started.token_.raw();
    std::unique_ptr<detail::DoneHook> hook;
    if (config.on_done) {
      hook.reset(new detail::DoneHook(config.on_done));  // NOLINT(modernize-make-unique): C++11.
      raw_config.done_data = hook.get();
      raw_config.on_done = [](void* own, rondo_status how) {
        detail::call_done_hook(own, how);
        delete static_cast<detail::DoneHook*>(own);
      };
    }
    rondo_run* handle = nullptr;
    detail::checked(rondo_run_start, raw(), &raw_args, &raw_config, &handle);
    static_cast<void>(hook.release());  // It deletes itself.
    started.raw_.reset(handle);
    return started;
  }

  /** Sizes the rings for `config` now, so that the first run is already warm. */
  void prewarm(const Config& config = {}) const {
    const rondo_call_config raw_config = config.raw();
    detail::checked(rondo_prewarm, raw(), &raw_config);
  }

  /** As rondo_callable_identity(). */
  uint64_t identity() const { return rondo_callable_identity(raw()); }
  /** For the C surface. */
  rondo_callable* raw() const { return raw_.get(); }

 private:
  // The runtime owns this, so the lambdas last until the last run has ended.
  struct Binding {
    std::shared_ptr<const detail::ProgramState> program;
    rondo_orchestration_fn orchestration;
    void* user_data;

    static int32_t orchestrate(rondo_orch* orch, const rondo_args* args, void* pointer) {
      const Binding& self = *static_cast<const Binding*>(pointer);
      return self.orchestration(orch, args, self.user_data);
    }
    static void release(void* pointer) { delete static_cast<Binding*>(pointer); }
  };

  struct Unbind {
    void operator()(rondo_callable* bound) const { rondo_unbind_callable(bound); }
  };

  const detail::ProgramState& program() const {
    if (!raw_) throw Error(RONDO_INVALID_STATE, "the callable is not bound");
    return *program_;
  }

  // They are bare bits, so they cannot be converted, and only some mistakes show.
  void check_run_scalars(const std::vector<uint64_t>& given) const {
    for (const size_t index : floating_run_scalars_) {
      if (index >= given.size()) break;
      detail::from_bits<double>(given[index], detail::Kind::unknown, "run scalar", index,
                                std::true_type());
    }
  }

  const detail::ProgramState* program_ = nullptr;  // The Binding keeps it.
  std::set<size_t> floating_run_scalars_;  // A copy, since the program may gain kernels later.
  std::unique_ptr<rondo_callable, Unbind> raw_;
};

}  // namespace v1
}  // namespace rondo

#endif
