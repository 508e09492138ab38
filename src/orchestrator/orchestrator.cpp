#include "orchestrator/orchestrator.h"

#include <cinttypes>

namespace rondo {

bool Orchestrator::create(const Allocator& allocator, Children* children, Placement* placement) {
  allocator_ = allocator;
  children_ = children;
  placement_ = placement;
  runs_inline_ = run_.root.runs_inline();
  return members_.reserve(allocator, std::max(core_count(), child_count()));
}

void Orchestrator::stream(const Program& program, const rondo_args& args, CallListener* listener) {
  RunObserver* const observer = run_.observer();
  std::ranges::fill(foreign_stamps_, ForeignStamp{});
  listener_ = listener;
  if constexpr (!kIsMinimal) use_watcher_ = program.use_watcher;
  has_callers_tasks_ = false;
  gave_run_data_.store(false, std::memory_order_relaxed);
  bars_short_way_ = observer != nullptr || placement() != nullptr || scheduler_.is_modelled() ||
                    unless_minimal(use_watcher_) != nullptr ||
                    (!kIsMinimal && listener != nullptr && listener->is_rehearsal());
  is_watched_ = bars_short_way_ || listener != nullptr;
  run_.empty_rings(listener != nullptr);
  run_.root.begin(table_.profiles);
  if (placement() != nullptr) placement()->begin(run_.root, table_);
  is_in_run_.store(true, std::memory_order_relaxed);
  user_.store(thread_pointer(), std::memory_order_relaxed);
  set_open(true);

  platform::Thrown thrown;
  const int32_t code = platform::call_orchestration(program.orchestration, handle(), &args,
                                                    program.user_data, thrown);
  set_open(false);
  user_.store(nullptr, std::memory_order_relaxed);
  if (!kIsMinimal && thrown.happened) {
    rondo_error error;
    rondo::fail(&error, RONDO_ORCHESTRATION_FAILED, "the orchestration threw an exception: %s",
                thrown.text);
    error.user_code = code;
    run_.state.fail(error);
  } else {
    fail(code, nullptr);
  }

  if (rondo_error error; placement() != nullptr && run_.state.status() == RONDO_OK &&
                         placement()->finish(&error) != RONDO_OK)
    run_.state.fail(error);
  if (observer != nullptr) observer->orchestration_ends();
  run_.root.wait_for_all();
  if (observer != nullptr) observer->last_task_ends();
  run_.root.end();
  is_in_run_.store(false, std::memory_order_relaxed);
  run_.state.halted();  // A last look at the token and the clock.
}

Status Orchestrator::enter() {
  if (is_open() &&
      (is_user() || !platform::is_core_thread(scheduler_.chip(), platform::thread_id()))) {
    user_.store(thread_pointer(), std::memory_order_relaxed);
    if (has_callers_tasks_) run_callers_tasks();
    return run_.state.halted() ? run_.state.status() : Status{RONDO_OK};
  }
  if (!is_in_run_.load(std::memory_order_relaxed)) return RONDO_INVALID_STATE;
  rondo_error error;
  rondo::fail(&error, RONDO_INVALID_STATE,
              "a kernel called into the orchestration; only the orchestration may use `orch`");
  return run_.state.fail(error);
}

void Orchestrator::run_callers_tasks() {
  const Busy busy(*this);
  scheduler_.run_callers_tasks();
}

Status Orchestrator::refuse(rondo_error& error, const char* call) {
  prefix(&error, error.status, "%s: ", call);
  return run_.state.fail(error);
}

void Orchestrator::fail(int32_t code, const char* message) {
  if (code == 0 || !is_in_run_.load(std::memory_order_relaxed)) return;
  const bool has_text = message != nullptr && message[0] != '\0';
  rondo_error error;
  rondo::fail(&error, RONDO_ORCHESTRATION_FAILED, "the orchestration failed with code %d%s%s", code,
              has_text ? ": " : "", has_text ? message : "");
  error.user_code = code;
  run_.state.fail(error);
}

[[gnu::noinline]] Status Orchestrator::submit_unpredicted(const rondo_task* task,
                                                          rondo_task_id* out_id) {
  if (run_.state.halted() || !is_plainly_valid(task)) [[unlikely]]
    return submit_checked(&task, 1, false, 0, out_id);
  return dispatch({{task, 1}, table_.kernels.data()}, out_id);
}

Status Orchestrator::submit_checked(const rondo_task* const* members, uint32_t count, bool is_group,
                                    uint32_t flags, rondo_task_id* out_id) {
  rondo_error error;
  Status status = enter();
  if (status == RONDO_OK) {
    status = read_members({members,
                           count,
                           is_group,
                           flags,
                           {members_.data(), members_.size()},
                           run_.root.task_count(),
                           true},
                          &error);
    if (status == RONDO_OK) {
      uint32_t accesses = 0;
      for (const rondo_task& member : std::span(members_.data(), count)) {
        if (table_.kernels[member.kernel].core_kind == kCallerKind)
          has_callers_tasks_ = is_watched_ = bars_short_way_ = true;
        for (const rondo_arg& arg : std::span(member.args.tensors, member.args.tensor_count))
          accesses |= arg.access;
      }
      if ((accesses & RONDO_COMMUTE) != 0) [[unlikely]] {
        // Where edges do the gate's work, a manual scope must not drop them.
        if ((kIsMinimal || placement() != nullptr) && run_.root.is_in_manual_scope()) {
          RONDO_TRY(scope_begin(0));
          RONDO_TRY(submit_checked(members, count, is_group, flags, out_id));
          return scope_end();
        }
        members_[0].flags |= kTaskCommutes;
      }
      const bool plain = !is_group && is_plain(members_[0], table_.kernels[members_[0].kernel]);
      const Submission submission{
          {members_.data(), count}, table_.kernels.data(), is_group, flags != 0, plain};
      if (kReduces && reduces(accesses)) [[unlikely]]
        return dispatch_reduction(submission, out_id);
      if (admit(submission, {members_.data(), count}, &error) == RONDO_OK)
        return dispatch(submission, out_id);
    }
    prefix(&error, error.status, "task %" PRIu64 ": ", error.task = run_.root.task_count() + 1);
    status = refuse(error, is_group ? "rondo_submit_group" : "rondo_submit");
  }
  if (out_id != nullptr) *out_id = 0;
  return status;
}

[[gnu::noinline]] Status Orchestrator::dispatch_watched(const Submission& submission,
                                                        rondo_task_id* out_id) {
  RunObserver* const observer = run_.observer();
  if (observer != nullptr) observer->submit_begins(submission);
  if (UseWatcher* watcher = unless_minimal(use_watcher_)) watcher->task_uses(submission);
  if (listener_ != nullptr) {
    listener_->add_node(submission);
    if (listener_->is_rehearsal()) {
      const rondo_task_id id = run_.root.skip();
      if (out_id != nullptr) *out_id = id;
      return RONDO_OK;
    }
  }
  if (scheduler_.is_modelled()) {
    const Busy busy(*this);
    run_.root.note_submit(submission);
  }
  const Status status =
      placement() != nullptr ? place_and_add(submission, out_id) : add(submission, out_id);
  if (has_callers_tasks_) run_callers_tasks();
  if (observer != nullptr) observer->submit_ends();
  return status;
}

// `members` are the submission's own, which a worker's children rewrite.
Status Orchestrator::admit(const Submission& submission, std::span<rondo_task> members,
                           rondo_error* error) {
  if (submission.is_for_children()) {
    if (submission.same_cube)
      return rondo::fail(error, RONDO_INVALID_ARGUMENT,
                         "RONDO_GROUP_SAME_CUBE is not for children");
    RONDO_TRY(children()->admit(run_.state, members, error));
  }
  if (run_.root.could_hold(submission)) return RONDO_OK;
  return rondo::fail(error, RONDO_INVALID_ARGUMENT,
                     "too many arguments and targets (%" PRIu64
                     " tensors) for the rings; raise ring_task_window",
                     submission.tensor_count());
}

Status Orchestrator::submit_own(std::span<rondo_task> members) {
  RONDO_TRY(enter());
  for (rondo_task& member : members) member.kernel = table_.given_count;
  table_.profiles.back().was_submitted = true;
  const bool is_group = members.size() > 1;
  const Submission submission{members, table_.kernels.data(), is_group, false,
                              is_plain(members[0], table_.kernels.back())};
  rondo_error error;
  if (admit(submission, members, &error) == RONDO_OK) return dispatch(submission, nullptr);
  return refuse(error, "rondo_submit_collective");
}

inline Status Orchestrator::place_and_add(const Submission& submission, rondo_task_id* out_id) {
  rondo_error error;
  const Submission* placed = nullptr;
  {
    const Busy busy(*this);
    placed = placement()->place(submission, &error);
  }
  if (placed != nullptr && (placed == &submission || admit(*placed, {}, &error) == RONDO_OK))
    return add(*placed, out_id);
  if (out_id != nullptr) *out_id = 0;
  return refuse_node(submission, error);
}

Status Orchestrator::refuse_node(const Submission& submission, rondo_error& error) {
  prefix(&error, error.status,
         "task %" PRIu64 " (kernel '%.100s'): ", error.task = run_.root.task_count() + 1,
         submission.kernels[submission.members[0].kernel].name);
  return refuse(error, submission.is_group ? "rondo_submit_group" : "rondo_submit");
}

Status Orchestrator::refuse_gang(const Submission& submission, rondo_task_id* out_id) {
  const rondo_task_id id = run_.root.task_count() + 1;
  rondo_error error;
  describe_large_gang(submission, &error);
  prefix(&error, error.status, "task %" PRIu64 " ", error.task = id);
  if (out_id != nullptr) *out_id = 0;
  return refuse(error, submission.is_group ? "rondo_submit_group" : "rondo_submit");
}

Status Orchestrator::scope_begin(uint32_t flags) {
  RONDO_TRY(enter());
  rondo_error error;
  if (check_scope_begin(flags, run_.root.depth(), &error) != RONDO_OK)
    return refuse(error, "rondo_scope_begin");
  run_.root.open_scope(flags != 0);
  if (placement() != nullptr) placement()->open_scope(flags != 0);
  if (listener_ != nullptr) listener_->add_scope_begin(flags != 0);
  if (RunObserver* observer = run_.observer()) observer->scope_begins(flags != 0);
  return RONDO_OK;
}

Status Orchestrator::scope_end() {
  RONDO_TRY(enter());
  if (run_.root.depth() == 0) {
    rondo_error error;
    rondo::fail(&error, RONDO_INVALID_STATE, "no scope is open");
    return refuse(error, "rondo_scope_end");
  }
  run_.root.close_scope();
  if (placement() != nullptr) placement()->close_scope();
  if (listener_ != nullptr) listener_->add_scope_end();
  if (RunObserver* observer = run_.observer()) observer->scope_ends();
  return RONDO_OK;
}

Status Orchestrator::alloc(uint32_t dtype, uint32_t ndim, const int64_t* shape, rondo_tensor* out) {
  RONDO_TRY(enter());
  rondo_error error;
  uint64_t bytes = 0;
  if (out == nullptr) rondo::fail(&error, RONDO_INVALID_ARGUMENT, "out is null");
  if (out == nullptr || lay_out(*out, dtype, ndim, shape, bytes, &error) != RONDO_OK)
    return refuse(error, "rondo_alloc");
  const Heap& heap = run_.root.heap();
  if (!heap.admits(bytes)) {
    if (RunObserver* observer = run_.observer()) observer->allocates(nullptr, bytes);
    describe_exhausted_heap(bytes, heap.held(), run_.root.ring_index(), heap.budget(), &error);
    return refuse(error, "rondo_alloc");
  }

  const Busy busy(*this);
  RONDO_TRY(run_.root.allocate(bytes, listener_, *out));
  if (placement() != nullptr && heap.reserves(static_cast<std::byte*>(out->data))) {
    placement()->note_block(out->data, bytes);
  } else if (placement() != nullptr) {
    placement()->forget_block(out->data, bytes);
  }
  if (RunObserver* observer = run_.observer())
    observer->allocates(static_cast<std::byte*>(out->data), bytes);
  return RONDO_OK;
}

Status Orchestrator::wait(const rondo_tensor* tensor, uint32_t access) {
  RONDO_TRY(enter());
  rondo_error error;
  if (check_wait(tensor, access, true, &error) != RONDO_OK) return refuse(error, "rondo_wait");
  if (listener_ != nullptr) listener_->add_wait(*tensor, access);
  if (RunObserver* observer = run_.observer()) observer->waits_for(*tensor, access);
  if (UseWatcher* watcher = unless_minimal(use_watcher_)) watcher->orchestration_uses(*tensor);
  {
    const Busy busy(*this);
    if (placement() == nullptr) {
      run_.root.wait_for(*tensor, access);
    } else if (placement()->wait_for(*tensor, access, &error) != RONDO_OK) {
      return refuse(error, "rondo_wait");
    }
  }
  return enter();
}

}  // namespace rondo
