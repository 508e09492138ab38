// Making and ending a worker, and its blocking calls.
#include "worker/worker.h"

#include "base/sized_struct.h"

namespace rondo {
namespace {

Status check_options(const rondo_worker_options& options, rondo_error* error) {
  if (options.level > RONDO_LEVEL_POD)
    return fail(error, RONDO_INVALID_ARGUMENT, "level %u is unknown", options.level);
  if ((options.flags & ~uint32_t{RONDO_WORKER_FORK | RONDO_WORKER_PIN | RONDO_WORKER_NO_INLINE}) !=
      0) {
    return fail(error, RONDO_INVALID_ARGUMENT, "the worker's flags 0x%x has unknown bits",
                options.flags);
  }
  if ((options.reserved | options.reserved2) != 0)
    return fail(error, RONDO_INVALID_ARGUMENT, "a reserved field of the options is not 0");
  if (options.level != RONDO_LEVEL_CHIP)
    return fail(error, RONDO_UNSUPPORTED,
                "level asks for a host or pod, and this build has only chips");
  if (options.child_count != 0 || (options.flags & RONDO_WORKER_FORK) != 0) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "child_count and RONDO_WORKER_FORK are for a host, and level asks for a chip");
  }
  if (options.core_count > platform::kMaxCores) {
    return fail(error, RONDO_INVALID_ARGUMENT, "core_count %u is above the maximum of %u",
                options.core_count, platform::kMaxCores);
  }
  if (options.allocator != nullptr &&
      (options.allocator->allocate == nullptr || options.allocator->deallocate == nullptr)) {
    return fail(error, RONDO_INVALID_ARGUMENT, "the allocator's allocate or deallocate is null");
  }
  return RONDO_OK;
}

}  // namespace

void finish_stats(rondo_run_stats& stats, const RunRequest& request) {
  stats.resolved = request.config.runtime_env;
  stats.host_wall_ns = platform::now_ns() - request.began_ns;
}

void BoundCallable::drop() {
  if (!references.drop()) return;
  Worker& owner = worker;
  owner.allocator().destroy(this);
  owner.drop();
}

Status Worker::create(const rondo_worker_options* given, Worker*& out, rondo_error* error) {
  rondo_worker_options options;
  RONDO_TRY(read_sized(given, options, "rondo_worker_options", error));
  RONDO_TRY(check_options(options, error));
  const Allocator allocator =
      options.allocator != nullptr ? Allocator(*options.allocator) : platform::system_allocator();
  auto* worker = allocator.create<Worker>(allocator);
  if (worker != nullptr) worker->engine_ = allocator.create<Engine>(allocator);
  const Status status = worker == nullptr || worker->engine_ == nullptr
                            ? fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the worker")
                            : worker->engine_->start(options, error);
  if (status != RONDO_OK) {
    allocator.destroy(worker);
    return status;
  }
  worker->epoch_ = platform::process_epoch();
  out = worker;
  return succeed(error);
}

Worker::~Worker() {
  allocator_.destroy(engine_);
  while (spare_runs_ != nullptr)
    allocator_.destroy(std::exchange(spare_runs_, spare_runs_->next)->run);
}

void Worker::drop() {
  if (references_.drop()) allocator_.destroy(this);
}

Status Worker::destroy() {
  // In a forked child the lock may be held for ever, and no run goes on.
  if (!is_inherited()) {
    const Lock lock(mutex_);
    if (closed_ || is_inside_run()) return RONDO_INVALID_STATE;
    closed_ = true;
    signal_change();
    while (turn_holder_ != 0 || first_ != nullptr) {
      if (has_driver_ || !run_first_in_queue()) await_change({}, platform::kForever);
    }
  }
  allocator_.destroy(engine_);
  engine_ = nullptr;
  drop();
  return RONDO_OK;
}

Status Worker::check_process(rondo_error* error) const {
  if (!is_inherited()) return RONDO_OK;
  return fail(error, RONDO_INVALID_STATE,
              "the worker was inherited over fork; make a new one in this process");
}

Status Worker::check_usable(rondo_error* error) const {
  if (closed_) return fail(error, RONDO_INVALID_STATE, "the worker has been destroyed");
  if (is_inside_run())
    return fail(error, RONDO_INVALID_STATE,
                "called from inside a kernel or orchestration of the same worker");
  return RONDO_OK;
}

Status Worker::bind(const rondo_callable_desc* desc, BoundCallable*& out, rondo_error* error) {
  Status status = check_process(error);
  auto* bound = status == RONDO_OK ? allocator_.create<BoundCallable>(*this, allocator_) : nullptr;
  if (bound == nullptr) {
    Callable::release_unloaded(desc);
    return status != RONDO_OK ? status
                              : fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the callable");
  }
  references_.add();
  status = bound->callable.load(desc, engine_->scheduler(), error);
  if (status != RONDO_OK) {
    bound->drop();
    return status;
  }
  out = bound;
  return succeed(error);
}

template <class Body>
Status Worker::in_turn(rondo_error* error, Body body) {
  RONDO_TRY(check_process(error));
  {
    const Lock lock(mutex_);
    RONDO_TRY(check_usable(error));
    RONDO_TRY(take_turn({}, error));
  }
  const Status status = body();
  end_turn();
  return status == RONDO_OK ? succeed(error) : status;
}

Status Worker::prewarm(const Callable* callable, const rondo_call_config* config,
                       rondo_error* error) {
  return in_turn(error, [&] {
    rondo_call_config resolved;
    RONDO_TRY(engine_->read_config(config, resolved, error));
    return callable != nullptr ? engine_->prewarm(*callable, resolved, error)
                               : engine_->prewarm(resolved, error);
  });
}

Status Worker::copy(const rondo_tensor* to, const rondo_tensor* from, rondo_error* error) {
  RONDO_TRY(check_process(error));
  mutex_.lock();
  const bool inside = is_inside_run();
  const bool has_turn = turn_holder_ == platform::thread_id();
  mutex_.unlock();
  if (inside) return engine_->copy(to, from, has_turn && engine_->orchestrator().is_open(), error);
  return in_turn(error, [&] { return engine_->copy(to, from, true, error); });
}

Status Worker::free(const rondo_tensor* tensor, rondo_error* error) {
  return in_turn(error, [&] { return engine_->free(tensor, error); });
}

Status Worker::run(BoundCallable& callable, const rondo_args* args, const rondo_call_config* config,
                   rondo_run_stats* stats, rondo_error* error) {
  RONDO_TRY(check_process(error));
  RunRequest request;
  Status status = RONDO_OK;
  {
    const Lock lock(mutex_);
    RONDO_TRY(check_usable(error));
    status = engine_->read_request(args, config, stats != nullptr, request, error);
    if (status != RONDO_OK) {
      if (stats != nullptr) finish_stats(*stats, request);
      return status;
    }
    callable.references.add();
    retain(request.config.cancel);
    status = take_turn(request.interrupts, error);
  }
  if (status == RONDO_OK) {
    status = engine_->run(callable.callable, request, stats, error);
    end_turn();
  }
  if (stats != nullptr) finish_stats(*stats, request);
  release(request.config.cancel);
  callable.drop();
  return status;
}

}  // namespace rondo
