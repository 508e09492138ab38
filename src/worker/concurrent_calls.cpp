// The calls that run a concurrent callable, from outside the worker or from inside one of its runs.
#include "base/tuning.h"
#include "worker/worker.h"

namespace rondo {
namespace {

// The run follows the tasks that use its arguments, as if it were one. The waits also keep the
// orchestration from being recorded, since a replay would not start the run.
Status await_arguments(Orchestrator& orchestrator, const rondo_args& args, rondo_error* error) {
  uint8_t byte = 0;
  rondo_tensor unused{};
  unused.data = &byte;
  unused.dtype = RONDO_U8;
  Status status = orchestrator.wait(&unused, RONDO_IN);
  for (const rondo_arg& arg : std::span(args.tensors, args.tensor_count)) {
    if (status == RONDO_OK && (arg.access & RONDO_NO_DEP) == 0)
      status = orchestrator.wait(arg.tensor, writes(arg.access) ? RONDO_INOUT : RONDO_IN);
  }
  return status == RONDO_OK ? status
                            : fail(error, status, "the run has failed, so no other was started");
}

}  // namespace

Status Worker::run_concurrently(BoundCallable& callable, const rondo_args* args,
                                const rondo_call_config* config, rondo_run_stats* stats,
                                rondo_error* error) {
  RONDO_TRY(check_process(error));
  // Another thread may unbind the callable and destroy the worker, whose lock this still has.
  callable.references.add();
  const std::unique_ptr<BoundCallable, void (*)(BoundCallable*)> held(
      &callable, [](BoundCallable* bound) { bound->drop(); });
  SharedRun::Pause pause;  // It ends after the lock is let go, since it may wait for a core.
  const Lock lock(mutex_);
  const Inside inside = locate();
  if (inside.slot == nullptr) RONDO_TRY(check_usable(inside, error));
  RunRequest request;
  RunRecord* run = nullptr;
  Status status = engine_->read_request(args, config, true, request, error);
  if (status == RONDO_OK) status = prepare_concurrent(callable, request, inside, error);
  if (status == RONDO_OK) status = add_record(callable, request, true, inside, run, error);
  if (status != RONDO_OK) {
    if (stats != nullptr) finish_stats(*stats, request);
    return status;
  }

  run->inner_waits = run->is_nested ? 1 : 0;
  const auto may_begin = [&] { return concurrent_->order.may_begin(*run, queue()); };
  if (!may_begin()) {
    pause.begin(inside.place());
    status = await({run->request.interrupts, Wariness::kNone, platform::kForever, run}, may_begin,
                   &run->error);
    if (status == RONDO_INVALID_STATE) run->request.config.on_done = nullptr;
  }
  carry_out(*run, status == RONDO_OK);
  if (stats != nullptr) *stats = run->stats;
  if (error != nullptr) *error = run->error;
  recycle(*run);
  return run->error.status;
}

Status Worker::begin_overlapping(rondo_error* error) {
  if (concurrent_ != nullptr) return RONDO_OK;
  auto* const made = allocator_.create<ConcurrentRuns>(
      *this, run_count_ != 0 ? run_count_ : tuning::kDefaultRunCount);
  if (made != nullptr && made->create()) {
    concurrent_ = made;
    return RONDO_OK;
  }
  allocator_.destroy(made);
  return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for concurrent runs");
}

Status Worker::prepare_concurrent(const BoundCallable& callable, const RunRequest& request,
                                  const Inside& inside, rondo_error* error) {
  RONDO_TRY(begin_overlapping(error));
  for (const RunRecord* outer = uses_devices(callable.callable, request.args) ? parent_for(inside)
                                                                              : nullptr;
       outer != nullptr; outer = outer->parent) {
    if (!outer->uses_devices) continue;
    return fail(error, RONDO_INVALID_STATE,
                "the run needs the worker's devices, which a run around this call holds");
  }
  if (!inside.orchestrates) return RONDO_OK;
  mutex_.unlock();
  const Status status = await_arguments(inside.slot->orchestrator(), request.args, error);
  mutex_.lock();
  return status;
}

bool Worker::uses_devices(const Callable& callable, const rondo_args& args) const {
  const auto is_on_device = [](const rondo_arg& arg) { return arg.tensor->space != 0; };
  return engine_->devices() != nullptr &&
         (callable.has_stream_kernels() ||
          std::any_of(args.tensors, args.tensors + args.tensor_count, is_on_device));
}

// What an `on_done` starts takes the place of the run that has ended.
RunRecord* Worker::parent_for(const Inside& inside) const {
  if (inside.reports) return inside.run != nullptr ? inside.run->parent : nullptr;
  return inside.run != nullptr || inside.slot == nullptr ? inside.run : &concurrent_->turn;
}

void Worker::add_concurrent(RunRecord& run, const Inside& inside) {
  run.uses_devices = uses_devices(run.callable->callable, run.request.args);
  concurrent_->order.add(run, parent_for(inside));
  if (inside.slot == &engine_->slot()) inside.slot->scheduler().shared()->take_core_zero();
  if (run.parent == nullptr) return;
  run.root_call = run.parent == &concurrent_->turn ? turn_call_ : run.parent->root_call;
  note_inner_runs(*run.parent);
  const Interrupts& outer = interrupts_of(*run.parent);
  if (!outer.any()) return;
  run.outer_interrupts.begin(outer);
  run.request.interrupts.outer = &run.outer_interrupts;
}

const Interrupts& Worker::interrupts_of(const RunRecord& parent) const {
  return &parent == &concurrent_->turn ? turn_interrupts_ : parent.request.interrupts;
}

void Worker::note_inner_runs(const RunRecord& parent) {
  RunSlot* const slot = &parent == &concurrent_->turn ? &engine_->slot() : parent.slot;
  if (slot == nullptr) return;
  RunState& state = slot->run().state;
  state.has_inner_runs.store(parent.inner.first != nullptr);
  state.has_had_inner_runs.store(true, std::memory_order_relaxed);
}

void Worker::remove_from_order(RunRecord& run) {
  const bool has_inner_runs = run.inner.first != nullptr;
  const Interrupts* const next = run.parent != nullptr ? &interrupts_of(*run.parent) : nullptr;
  for (RunRecord* inner = run.inner.first; inner != nullptr; inner = inner->next_sibling) {
    if (inner->request.interrupts.has_outer()) inner->outer_interrupts.pass_to(next);
  }
  concurrent_->order.remove(run);
  if (has_inner_runs) note_inner_runs(run);
  if (run.parent != nullptr) note_inner_runs(*run.parent);
}

Worker::Inside Worker::locate_among_concurrent() const {
  const uintptr_t self = platform::thread_id();
  RunRecord* innermost = nullptr;
  RunRecord* in_first_slot = nullptr;
  for (RunRecord* run = concurrent_->order.first_active(); run != nullptr; run = run->next_active) {
    if (run->state == RunRecord::State::kReporting && run->carrier == self)
      return {.run = run, .reports = true};
    if (run->slot == nullptr || run->state != RunRecord::State::kRunning) continue;
    if (run->slot->index() == 0) in_first_slot = run;
    Scheduler& scheduler = run->slot->scheduler();
    const bool is_inside =
        run->carrier == self || run->slot->orchestrator().is_busy_here() ||
        (scheduler.is_modelled() && platform::is_core_thread(scheduler.chip(), self));
    if (is_inside && (innermost == nullptr || run->begin_count > innermost->begin_count))
      innermost = run;
  }
  if (innermost != nullptr) {
    RunSlot& slot = *innermost->slot;
    return {&slot, innermost, slot.scheduler().shared()->callers_core(),
            innermost->carrier == self && slot.orchestrator().is_open()};
  }
  if (!platform::is_core_thread(engine_->chip(), self)) return {};
  const uint32_t core = platform::core_of_thread(engine_->chip(), self);
  const SharedRun* const visited =
      core != SharedRun::Place::kNoCore ? concurrent_->cores.visited_by(core) : nullptr;
  RunRecord* run = visited != nullptr ? concurrent_->order.first_active() : in_first_slot;
  while (visited != nullptr && (run->slot == nullptr || run->slot->scheduler().shared() != visited))
    run = run->next_active;
  return run != nullptr ? Inside{run->slot, run, core} : Inside{};
}

// False unless the run was started inside the one that this thread is in.
bool Worker::begin_inner_wait(RunRecord& run, const Inside& inside, SharedRun::Pause& pause) {
  if (!run.overlaps() || inside.slot == nullptr || run.parent != parent_for(inside)) return false;
  ++run.inner_waits;
  ++run.parent->inner.wait_count;
  pause.begin(inside.place());
  signal_change();
  return true;
}

// The kernels for its slot. If there are none, the run has its `error`.
std::span<Kernel> Worker::begin_concurrent(RunRecord& run) {
  const SharedRun::Place outer = locate().place();
  concurrent_->order.begin(run);
  if (!is_turn_taken()) turn_holder_ = kOverlapping;
  // The devices are joined to the first slot.
  if (run.uses_devices) {
    run.slot = &engine_->slot();
  } else if (concurrent_->take_slot(run.slot, &run.error) != RONDO_OK) {
    return {};
  }
  run.slot->set_outer(outer, run.is_nested);
  Callable& callable = run.callable->callable;
  const std::span<Kernel> kernels =
      run.callable->copies.find(callable.kernels(), run.slot->scheduler(), callable.is_static());
  if (kernels.empty())
    fail(&run.error, RONDO_OUT_OF_MEMORY, "out of memory for the kernels and their scratch");
  return kernels;
}

void Worker::end_concurrent(RunRecord& run) {
  remove_from_order(run);
  if (RunSlot* const slot = std::exchange(run.slot, nullptr)) {
    slot->set_outer({}, false);
    concurrent_->give_back_slot(*slot);
  }
}

bool Worker::carry_out_inner_run() {
  const Lock lock(mutex_);
  if (!lacks_drivers_) return false;
  const RunRecord* const parent = parent_for(locate());
  RunRecord* const next =
      parent != nullptr ? concurrent_->order.next_inside(*parent, queue()) : nullptr;
  if (next != nullptr) carry_out(*next, true);
  return next != nullptr;
}

// As many as the options ask for, or else one. The caller has the turn, so every slot is free.
Status Worker::ready_slots(BoundCallable& callable, const rondo_call_config& resolved,
                           rondo_error* error) {
  const Lock lock(mutex_);
  RONDO_TRY(begin_overlapping(error));
  Status status = RONDO_OK;
  const auto ready = [&](RunSlot& slot) {
    status = slot.prewarm(resolved, error);
    const Callable& own = callable.callable;
    if (status == RONDO_OK &&
        callable.copies.find(own.kernel_table().kernels, slot.scheduler(), own.is_static()).empty())
      status = fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the kernels and their scratch");
  };
  if (uses_devices(callable.callable, {})) {
    ready(engine_->slot());
  } else {
    for (uint32_t left = std::max<uint32_t>(run_count_, 1); left != 0 && status == RONDO_OK;
         --left) {
      RunSlot* slot = nullptr;
      if ((status = concurrent_->take_slot(slot, error)) == RONDO_OK) ready(*slot);
    }
    concurrent_->give_back_all_slots();
  }
  return status;
}

}  // namespace rondo
