// Making and ending a worker, and its blocking calls.
#include "worker/worker.h"

#include "base/sized_struct.h"
#include "config/thread_options.h"

namespace rondo {
namespace {

constexpr uint32_t kMaxRunCount = 1024;

Status check_options(const rondo_worker_options& options, rondo_error* error) {
  if (options.level > RONDO_LEVEL_POD)
    return fail(error, RONDO_INVALID_ARGUMENT, "level %u is unknown", options.level);
  if ((options.flags & ~uint32_t{RONDO_WORKER_FORK | RONDO_WORKER_PIN | RONDO_WORKER_NO_INLINE}) !=
      0) {
    return fail(error, RONDO_INVALID_ARGUMENT, "the worker's flags 0x%x has unknown bits",
                options.flags);
  }
  if ((options.reserved | options.reserved2 | options.reserved5) != 0)
    return fail(error, RONDO_INVALID_ARGUMENT, "a reserved field of the options is not 0");
  if ((options.child_count != 0 && options.level == RONDO_LEVEL_CHIP) ||
      ((options.flags & RONDO_WORKER_FORK) != 0 && options.level != RONDO_LEVEL_HOST)) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "child_count and RONDO_WORKER_FORK are for a host, and level asks for a %s",
                options.level == RONDO_LEVEL_CHIP ? "chip" : "pod, whose hosts cannot fork");
  }
  if (options.communicator != 0 && options.level != RONDO_LEVEL_POD)
    return fail(error, RONDO_INVALID_ARGUMENT, "communicator is set, but level is not a pod");
  if (options.child_count > kMaxChildren) {
    return fail(error, RONDO_INVALID_ARGUMENT, "child_count %u is above the maximum of %u",
                options.child_count, kMaxChildren);
  }
  if (options.core_count > platform::kMaxCores) {
    return fail(error, RONDO_INVALID_ARGUMENT, "core_count %u is above the maximum of %u",
                options.core_count, platform::kMaxCores);
  }
  if (options.run_count > kMaxRunCount) {
    return fail(error, RONDO_INVALID_ARGUMENT, "run_count %u is above the maximum of %u",
                options.run_count, kMaxRunCount);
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

Status Worker::create(const rondo_worker_options* given, MakeChildren make_children, Worker*& out,
                      rondo_error* error) {
  rondo_worker_options options;
  RONDO_TRY(read_sized(given, options, "rondo_worker_options", error));
  RONDO_TRY(check_options(options, error));
  RONDO_TRY(resolve_thread_options(options, error));
  const Allocator allocator =
      options.allocator != nullptr ? Allocator(*options.allocator) : platform::system_allocator();
  auto* worker = allocator.create<Worker>(allocator);
  if (worker != nullptr) worker->engine_ = allocator.create<Engine>(allocator);
  const Status status = worker == nullptr || worker->engine_ == nullptr
                            ? fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the worker")
                            : worker->engine_->start(options, make_children, error);
  if (status != RONDO_OK) {
    allocator.destroy(worker);
    return status;
  }
  worker->epoch_ = platform::process_epoch();
  worker->run_count_ = options.run_count;
  const ProcessList<Worker> workers;
  worker->next_in_process = workers.first();
  workers.first() = worker;
  out = worker;
  return succeed(error);
}

void Worker::end_engine() {
  if constexpr (!kIsMinimal) {
    if (concurrent_ != nullptr) engine_->stop();
    allocator_.destroy(concurrent_);
    concurrent_ = nullptr;
  }
  allocator_.destroy(engine_);
  engine_ = nullptr;
}

Worker::~Worker() {
  end_engine();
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
    if (closed_ || locate()) return RONDO_INVALID_STATE;
    closed_ = true;
    const Status status = await(
        {{}, wariness_of_caller(Wariness::kSome)}, [&] { return is_idle(); }, nullptr);
    closed_ = status == RONDO_OK;
    RONDO_TRY(status);
    is_ending_ = true;
    signal_change();
  }
  ProcessList<Worker>().remove(*this);
  end_engine();
  drop();
  return RONDO_OK;
}

Status Worker::check_process(rondo_error* error) const {
  if (!is_inherited()) return RONDO_OK;
  return fail(error, RONDO_INVALID_STATE,
              "the worker was inherited over fork; make a new one in this process");
}

void Worker::report(const rondo_call_config& config, Status status) {
  using Report = std::pair<const rondo_call_config&, Status>;
  Report both{config, status};
  platform::call_release(
      [](void* context) {
        const Report& own = *static_cast<Report*>(context);
        const rondo_call_config& given = own.first;
        given.on_done(given.done_data != nullptr ? given.done_data : given.run_data, own.second);
      },
      &both);
}

template <class Body>
Status Worker::in_turn(rondo_error* error, Body body, Wariness wariness) {
  RONDO_TRY(check_process(error));
  {
    const Lock lock(mutex_);
    RONDO_TRY(check_usable(locate(), error));
    RONDO_TRY(take_turn({}, wariness, error));
  }
  const Status status = body();
  end_turn();
  return status == RONDO_OK ? succeed(error) : status;
}

Status Worker::bind(const rondo_callable_desc* desc, BoundCallable*& out, rondo_error* error,
                    std::span<const uint32_t> path) {
  Children* children = engine_->children();
  Devices* devices = engine_->devices();
  BoundCallable* bound = nullptr;
  const auto load = [&] {
    bound = allocator_.create<BoundCallable>(*this, allocator_);
    if (bound == nullptr) return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the callable");
    references_.add();
    return bound->callable.load(desc, path, engine_->slot().scheduler(), children, error,
                                devices != nullptr ? &devices->executor() : nullptr);
  };
  Status status = check_process(error);
  // A pod's ranks are asked about their plugins, for which they must be idle.
  if (status == RONDO_OK) status = engine_->is_pod() ? in_turn(error, load) : load();
  if (status == RONDO_OK) {
    out = bound;
    return succeed(error);
  }
  if (bound != nullptr) {
    bound->drop();
  } else {
    Callable::release_unloaded(desc);
  }
  return status;
}

Status Worker::serve(rondo_error* error) {
  RONDO_TRY(check_process(error));
  if (engine_->own_rank() == 0)
    return fail(error, RONDO_INVALID_STATE, "only a pod's ranks other than 0 serve");
  engine_->children()->serve();
  return succeed(error);
}

Status Worker::prewarm(BoundCallable* callable, const rondo_call_config* config,
                       rondo_error* error) {
  return in_turn(error, [&] {
    const uint64_t began_ns = platform::now_ns();
    rondo_call_config resolved;
    RONDO_TRY(engine_->read_config(config, resolved, error));
    RunSlot& slot = engine_->slot();
    if constexpr (!kIsMinimal) {
      if (callable != nullptr) {
        const Status status = callable->callable.is_concurrent()
                                  ? ready_slots(*callable, resolved, error)
                                  : slot.prewarm(resolved, error);
        return slot.tracer().note_prewarm(callable->callable, resolved.diagnostics, began_ns,
                                          status, error);
      }
    }
    return slot.prewarm(resolved, error);
  });
}

Status Worker::trim(rondo_error* error) {
  RONDO_TRY(check_process(error));
  const Lock lock(mutex_);
  RONDO_TRY(check_usable({}, error));
  bool is_first_taken = is_turn_taken();
  if constexpr (!kIsMinimal) {
    if (concurrent_ != nullptr) {
      concurrent_->give_back_memory();
      for (const RunRecord* run = concurrent_->order.first_active(); run != nullptr;
           run = run->next_active)
        is_first_taken |= run->slot == &engine_->slot();
    }
  }
  if (!is_first_taken) engine_->slot().give_back_memory();
  return succeed(error);
}

Status Worker::copy(const rondo_tensor* to, const rondo_tensor* from, rondo_error* error) {
  RONDO_TRY(check_process(error));
  mutex_.lock();
  const Inside where = locate();
  // An orchestration may have lent its handle to this thread.
  Orchestrator* orchestrator = where.orchestrates ? &where.slot->orchestrator() : nullptr;
  const auto look_in = [&](RunSlot* slot) {
    if (!where && slot != nullptr && slot->orchestrator().is_open_here())
      orchestrator = &slot->orchestrator();
  };
  look_in(&engine_->slot());
  for (const RunRecord* run = concurrent() != nullptr ? concurrent_->order.first_active() : nullptr;
       run != nullptr; run = run->next_active)
    look_in(run->slot);
  mutex_.unlock();
  const bool inside = orchestrator != nullptr || where;
  const bool is_resident = to != nullptr && from != nullptr && (to->space | from->space) != 0;
  if (inside && is_resident && engine_->is_pod()) {
    return fail(error, RONDO_INVALID_STATE,
                "a pod's resident tensors cannot be copied from inside a run; submit a broadcast");
  }
  if (orchestrator != nullptr) return engine_->copy_in_order(*orchestrator, to, from, error);
  if (inside) return engine_->copy(to, from, false, error);
  const auto copy_between_runs = [&] {
    if (is_resident && engine_->children() != nullptr)
      RONDO_TRY(engine_->children()->report_losses(error));
    return engine_->copy(to, from, true, error);
  };
  return in_turn(error, copy_between_runs, Wariness::kFull);
}

Status Worker::allocate(uint32_t space, uint32_t dtype, uint32_t ndim, const int64_t* shape,
                        rondo_tensor& out, rondo_error* error) {
  RONDO_TRY(check_process(error));
  const Status status = engine_->allocate(space, dtype, ndim, shape, out, error);
  if (status != RONDO_OUT_OF_MEMORY || space == 0 || engine_->devices() == nullptr) return status;
  // What the device lacks may be kept for copies of views, which an idle worker can give up.
  const Lock lock(mutex_);
  if (turn_holder_ != 0) return status;
  engine_->devices()->release_buffers(space);
  return engine_->allocate(space, dtype, ndim, shape, out, error);
}

Status Worker::free(const rondo_tensor* tensor, rondo_error* error) {
  RONDO_TRY(check_process(error));
  {
    const Lock lock(mutex_);
    const Inside inside = locate();
    RONDO_TRY(check_usable(inside.reports ? Inside{} : inside, error));
    RONDO_TRY(engine_->check_own_block(tensor, error));
    // Where it cannot wait, the end of a run does it: a destructor or a finaliser could not try
    // again.
    if (inside.reports || take_turn({}, Wariness::kFull, nullptr) != RONDO_OK) {
      free_later(*tensor);
      return succeed(error);
    }
  }
  const Status status = engine_->free(tensor, error);
  end_turn();
  return status;
}

// A block that cannot be listed waits until the worker is idle.
void Worker::free_later(const rondo_tensor& tensor) {
  const Origin block(tensor.origin);
  if (!kIsMinimal && late_frees_.push({block, last_call_})) return;
  engine_->mark_to_free(block);
  has_blocks_to_free_ = true;
}

void Worker::free_what_is_due() {
  LateFree* rest = late_frees_.begin();
  for (; rest != late_frees_.end() && !has_call_up_to(rest->call); ++rest)
    engine_->mark_to_free(rest->block);
  if (rest == late_frees_.begin()) return;
  const LateFree* const end = std::copy(rest, late_frees_.end(), late_frees_.begin());
  late_frees_.truncate(static_cast<size_t>(end - late_frees_.begin()));
  if (!has_blocks_to_free_) engine_->free_marked();
}

Status Worker::run_in_turn(BoundCallable& callable, const rondo_args* args,
                           const rondo_call_config* config, rondo_run_stats* stats,
                           rondo_error* error) {
  RONDO_TRY(check_process(error));
  RunRequest request;
  Status status = RONDO_OK;
  {
    const Lock lock(mutex_);
    RONDO_TRY(check_usable(locate(), error));
    status = engine_->read_request(args, config, stats != nullptr, request, error);
    if (status != RONDO_OK) {
      if (stats != nullptr) finish_stats(*stats, request);
      return status;
    }
    callable.references.add();
    retain(request.config.cancel);
    status = take_turn(request.interrupts, Wariness::kNone, error);
  }
  if (status == RONDO_OK) {
    status =
        engine_->slot().run(callable.callable, callable.callable.kernels(), request, stats, error);
    if (request.config.on_done != nullptr) [[unlikely]] {
      turn_reports_ = true;
      report(request.config, status);
      turn_reports_ = false;
    }
    end_turn();
  } else if (request.config.on_done != nullptr && status != RONDO_INVALID_STATE) {
    report(request.config, status);
  }
  if (stats != nullptr) finish_stats(*stats, request);
  release(request.config.cancel);
  callable.drop();
  return status;
}

}  // namespace rondo
