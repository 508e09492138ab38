// Runs that are started now and waited for later.
#include <optional>

#include "config/diagnostics.h"
#include "worker/worker.h"

namespace rondo {

bool AsyncRun::keep(const RunRequest& given, const Allocator& allocator) {
  const rondo_args& args = given.args;
  const auto text_bytes = [&](const TextField& field) {
    const char* text = given.config.*field.text;
    return given.config.diagnostics == 0 || text == nullptr ? 0 : std::strlen(text) + 1;
  };
  size_t bytes = Carver::bytes_for<rondo_tensor>(args.tensor_count) +
                 Carver::bytes_for<rondo_arg>(args.tensor_count) +
                 Carver::bytes_for<uint64_t>(args.scalar_count + given.config.run_scalar_count);
  for (const TextField& field : kTextFields) bytes += Carver::bytes_for<char>(text_bytes(field));
  if (bytes > storage.size() && !storage.reserve(allocator, bytes)) return false;
  Carver carver(storage.data());
  auto keep_views = [&](const rondo_args& from, rondo_arg* kept) {
    for (const rondo_arg& arg : std::span(from.tensors, from.tensor_count)) {
      *kept++ = {new (carver.take<rondo_tensor>(1)) rondo_tensor(*arg.tensor), arg.access, 0};
    }
  };
  auto* tensors = carver.take<rondo_arg>(args.tensor_count);
  auto* scalars = carver.take<uint64_t>(args.scalar_count);
  auto* run_scalars = carver.take<uint64_t>(given.config.run_scalar_count);
  std::copy_n(given.config.run_scalars, given.config.run_scalar_count, run_scalars);
  request = given;
  request.args = copy_args(args, tensors, scalars, keep_views);
  request.config.run_scalars = given.config.run_scalars == nullptr ? nullptr : run_scalars;
  for (const TextField& field : kTextFields) {
    const size_t length = text_bytes(field);
    char* text = carver.take<char>(length);
    std::copy_n(given.config.*field.text, length, text);
    request.config.*field.text = length == 0 ? nullptr : text;
  }
  return true;
}

Status Worker::start_run(BoundCallable& callable, const rondo_args* args,
                         const rondo_call_config* config, AsyncRun*& out, rondo_error* error) {
  RONDO_TRY(check_process(error));
  const Lock lock(mutex_);
  RONDO_TRY(check_usable(error));
  RunRequest request;
  RONDO_TRY(engine_->read_request(args, config, true, request, error));
  request.starter = platform::describe_caller();
  // By the run's turn the stream may hold more, or be gone.
  if (Devices* devices = engine_->devices(); devices != nullptr && request.config.stream != nullptr)
    RONDO_TRY(devices->follow(std::exchange(request.config.stream, nullptr), error));
  if (!has_driver_) {
    const Status status = platform::start_driver(
        engine_->chip(), [](void* self) { static_cast<Worker*>(self)->drive(); }, this);
    if (status == RONDO_OUT_OF_MEMORY)
      return fail(error, status, "the system refused a thread for asynchronous runs");
    has_driver_ = status == RONDO_OK;
  }

  AsyncRun* run = spare_runs_ != nullptr ? std::exchange(spare_runs_, spare_runs_->next)->run
                                         : allocator_.create<AsyncRun>(*this);
  if (run == nullptr || !run->keep(request, allocator_)) {
    allocator_.destroy(run);
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the run's arguments");
  }
  references_.add();
  callable.references.add();
  retain(request.config.cancel);
  run->callable = &callable;
  run->stats = {};
  run->state = AsyncRun::State::kQueued;
  run->orphaned = false;
  run->starting_thread = platform::thread_id();
  run->waiter.run = run;
  enqueue(run->waiter);
  signal_change();
  out = run;
  return succeed(error);
}

void Worker::drive() {
  const Lock lock(mutex_);
  while (!closed_ || first_ != nullptr) {
    if (!run_first_in_queue()) await_change({}, platform::kForever);
  }
}

// False if the turn is taken, or a blocked thread is next.
bool Worker::run_first_in_queue() {
  if (turn_holder_ != 0 || first_ == nullptr || first_->run == nullptr) return false;
  running_ = first_->run;
  begin_turn(running_->request.interrupts);
  end_async_run(*first_->run, true);
  return true;
}

// Takes a run off the queue, carries it out if this thread has the turn, and reports its end.
void Worker::end_async_run(AsyncRun& run, bool has_turn) {
  dequeue(run.waiter);
  run.state = AsyncRun::State::kRunning;
  mutex_.unlock();
  if (has_turn) engine_->run(run.callable->callable, run.request, &run.stats, &run.error);
  finish_stats(run.stats, run.request);
  release(run.request.config.cancel);
  run.callable->drop();
  mutex_.lock();
  if (has_turn) leave_turn();
  run.state = AsyncRun::State::kDone;
  if (run.orphaned) recycle(run);
  signal_change();
}

void Worker::recycle(AsyncRun& run) { run.waiter.next = std::exchange(spare_runs_, &run.waiter); }

Status Worker::wait_for_run(AsyncRun& run, uint64_t patience_ns, rondo_run_stats* stats,
                            rondo_error* error) {
  RONDO_TRY(check_process(error));
  const uint64_t deadline_ns = saturating_add(platform::now_ns(), patience_ns);
  const Lock lock(mutex_);
  std::optional<Blocked> blocked;
  while (run.state != AsyncRun::State::kDone) {
    if (is_inside_run())
      return fail(error, RONDO_INVALID_STATE,
                  "a run cannot be waited for from inside a run of the same worker");
    if (deadline_ns == platform::kForever && !blocked) {
      blocked.emplace(*this, &run);
      // The run may have ended while the lock was let go.
      const Status status = check_for_cycle(error);
      if (status != RONDO_OK && run.state != AsyncRun::State::kDone) return status;
      continue;
    }
    const Interrupts interrupts =
        run.state == AsyncRun::State::kQueued ? run.request.interrupts : Interrupts{};
    if (interrupts.any() && interrupts.check(&run.error) != RONDO_OK) {
      end_async_run(run, false);
    } else if (has_driver_ || !run_first_in_queue()) {
      if (platform::now_ns() >= deadline_ns)
        return fail(error, RONDO_PENDING, "the run has not finished yet");
      await_change(interrupts, deadline_ns);
    }
  }
  if (stats != nullptr) *stats = run.stats;
  if (error != nullptr) *error = run.error;
  return run.error.status;
}

void Worker::release_run(AsyncRun& run) {
  if (is_inherited()) {
    allocator_.destroy(&run);
  } else {
    wait_for_run(run, platform::kForever, nullptr, nullptr);
    const Lock lock(mutex_);
    run.orphaned = run.state != AsyncRun::State::kDone;
    if (!run.orphaned) recycle(run);
  }
  drop();
}

}  // namespace rondo
