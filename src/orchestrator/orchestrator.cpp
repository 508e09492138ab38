#include "orchestrator/orchestrator.h"

#include <cinttypes>

namespace rondo {

bool Orchestrator::create(const Allocator& allocator, bool runs_inline) {
  allocator_ = allocator;
  inline_.configure(runs_inline);
  return members_.reserve(allocator, std::max(core_count(), child_count()));
}

Status Orchestrator::size_rings(const rondo_runtime_env& sizes, rondo_error* error) {
  if (std::memcmp(&sizes, &sizes_, sizeof sizes) == 0) return RONDO_OK;
  sizes_ = {};
  const Allocator source = children() != nullptr ? children()->memory(0) : allocator_;
  for (int index = 0; index < RONDO_RING_COUNT; ++index) {
    Ring& ring = rings_[index];
    ring.task_window.set_limit(sizes.ring_task_window[index]);
    ring.dep_pool.set_limit(sizes.ring_dep_pool[index]);
    if (!ring.heap.reserve(allocator_, source, sizes.ring_heap[index])) {
      return rondo::fail(error, RONDO_OUT_OF_MEMORY,
                         "out of memory for ring_heap[%d] = %" PRIu64 ", which reserves twice that",
                         index, sizes.ring_heap[index]);
    }
  }
  if (!window_.reserve(allocator_, sizes)) {
    return rondo::fail(
        error, RONDO_OUT_OF_MEMORY,
        "out of memory for the tables that ring_task_window and ring_dep_pool ask for");
  }
  sizes_ = sizes;
  return RONDO_OK;
}

void Orchestrator::begin_run(const KernelTable& table, GraphLog* log) {
  table_ = table;
  log_ = log;
  is_watched_ = log != nullptr || scheduler_.observer() != nullptr;
  inline_.begin_run(table.profiles);
  last_id_ = 0;
  for (Ring& ring : rings_) {
    ring.task_window.begin_run();
    ring.dep_pool.begin_run();
    ring.heap.begin_run(log != nullptr);
  }
  open_scope(false);
  scheduler_.begin_run(window_.table());
  is_open_ = in_run_ = true;
}

void Orchestrator::end_run() {
  is_open_ = false;
  Observer* const observer = scheduler_.observer();
  if (observer != nullptr) observer->orchestration_ends();
  window_.wait_for_all();
  if (observer != nullptr) observer->last_task_ends();
  window_.end_run();
  in_run_ = false;
  depth_ = 0;
  scopes_[0].origin = 0;
}

rondo_runtime_env Orchestrator::peaks() const {
  rondo_runtime_env peaks;
  for (int ring = 0; ring < RONDO_RING_COUNT; ++ring) {
    peaks.ring_task_window[ring] = rings_[ring].task_window.peak();
    peaks.ring_heap[ring] = rings_[ring].heap.peak();
    peaks.ring_dep_pool[ring] = rings_[ring].dep_pool.peak();
  }
  return peaks;
}

Status Orchestrator::enter() {
  if (is_open_) return scheduler_.run().halted() ? scheduler_.run().status() : RONDO_OK;
  if (!in_run_) return RONDO_INVALID_STATE;
  rondo_error error;
  rondo::fail(&error, RONDO_INVALID_STATE,
              "a kernel called into the orchestration; only the orchestration may use `orch`");
  return scheduler_.run().fail(error);
}

Status Orchestrator::refuse(rondo_error& error, const char* call) {
  prefix(&error, error.status, "%s: ", call);
  return scheduler_.run().fail(error);
}

void Orchestrator::fail(int32_t code, const char* message) {
  if (code == 0 || !in_run_) return;
  const bool has_text = message != nullptr && message[0] != '\0';
  rondo_error error;
  rondo::fail(&error, RONDO_ORCHESTRATION_FAILED, "the orchestration failed with code %d%s%s", code,
              has_text ? ": " : "", has_text ? message : "");
  error.user_code = code;
  scheduler_.run().fail(error);
}

Status Orchestrator::submit_checked(const rondo_task* const* members, uint32_t count, bool is_group,
                                    uint32_t flags, rondo_task_id* out_id) {
  rondo_error error;
  Status status = enter();
  if (status == RONDO_OK) {
    if ((flags & ~uint32_t{RONDO_GROUP_SAME_CUBE}) != 0) {
      status = rondo::fail(&error, RONDO_INVALID_ARGUMENT, "flags 0x%x has unknown bits", flags);
    } else {
      status = read_members(members, count, is_group, &error);
    }
    if (status == RONDO_OK) {
      const bool plain = !is_group && is_plain(members_[0], table_.kernels[members_[0].kernel]);
      const Submission submission{
          {members_.data(), count}, table_.kernels.data(), is_group, flags != 0, plain};
      if (admit(submission, {members_.data(), count}, &error) == RONDO_OK)
        return dispatch(submission, out_id);
    }
    prefix(&error, error.status, "task %" PRIu64 ": ", error.task = last_id_ + 1);
    status = refuse(error, is_group ? "rondo_submit_group" : "rondo_submit");
  }
  if (out_id != nullptr) *out_id = 0;
  return status;
}

[[gnu::noinline]] Status Orchestrator::dispatch_watched(const Submission& submission,
                                                        rondo_task_id* out_id) {
  Observer* const observer = scheduler_.observer();
  if (observer != nullptr) observer->submit_begins(submission);
  if (log_ != nullptr) log_->add_node(submission);
  const Status status = place(submission, out_id);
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
    RONDO_TRY(children()->admit(members, error));
  }
  if (window_.could_hold(submission)) return RONDO_OK;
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

bool Orchestrator::schedule(const Submission& submission) {
  if (scheduler_.chip_info().is_modelled) [[unlikely]]
    note_submit(submission);
  if (!window_.add(submission, last_id_, *ring_, scopes_[depth_].manual)) {
    rondo_error error;
    rondo::fail(&error, RONDO_INVALID_ARGUMENT,
                "task %" PRIu64
                " (kernel '%.100s') has more blocks that must start together than there are "
                "cores%s to run them; the chip has %u cores in %u cubes",
                last_id_, submission.kernels[submission.members[0].kernel].name,
                submission.same_cube ? " in one cube" : "", scheduler_.chip_info().core_count,
                scheduler_.chip_info().cube_count);
    error.task = last_id_--;
    refuse(error, submission.is_group ? "rondo_submit_group" : "rondo_submit");
    return false;
  }
  if (children() != nullptr && !scheduler_.chip_info().is_modelled) [[unlikely]]
    children()->poll(false);
  if (last_id_ % Backlog::kTasksBetweenTrims == 0 && inline_.enabled())
    backlog_.trim(table_.profiles);
  // A gang that needs this core would starve behind a stream of tasks that never fills a ring.
  Gangs& gangs = scheduler_.gangs();
  if (gangs.need_caller()) [[unlikely]] {
    scheduler_.help_until([&](bool /*idle*/) { return !gangs.need_caller(); });
  }
  return true;
}

void Orchestrator::open_scope(bool manual) {
  ring_ = &rings_[ring_index()];
  scopes_[depth_] = {Origin::of_scope(blocks_.worker_tag(), depth_, ++scope_serial_).bits(),
                     manual ? window_.map().new_manual_tag() : 0, ring_->heap.mark()};
}

Status Orchestrator::scope_begin(uint32_t flags) {
  RONDO_TRY(enter());
  rondo_error error;
  if ((flags & ~uint32_t{RONDO_SCOPE_MANUAL}) != 0) {
    rondo::fail(&error, RONDO_INVALID_ARGUMENT, "flags 0x%x has unknown bits", flags);
    return refuse(error, "rondo_scope_begin");
  }
  if (depth_ == RONDO_MAX_SCOPE_DEPTH) {
    rondo::fail(&error, RONDO_INVALID_ARGUMENT,
                "the scope depth would pass RONDO_MAX_SCOPE_DEPTH (%d)", RONDO_MAX_SCOPE_DEPTH);
    return refuse(error, "rondo_scope_begin");
  }
  window_.map().list_held_back(0);
  ++depth_;
  open_scope(flags != 0);
  if (log_ != nullptr) log_->add_scope_begin(flags != 0);
  if (Observer* observer = scheduler_.observer()) observer->scope_begins(flags != 0);
  return RONDO_OK;
}

Status Orchestrator::scope_end() {
  RONDO_TRY(enter());
  if (depth_ == 0) {
    rondo_error error;
    rondo::fail(&error, RONDO_INVALID_STATE, "no scope is open");
    return refuse(error, "rondo_scope_end");
  }
  window_.map().list_held_back(scopes_[depth_].manual);
  ring_->heap.restore(scopes_[depth_--].heap_mark);
  ring_ = &rings_[ring_index()];
  if (log_ != nullptr) log_->add_scope_end();
  if (Observer* observer = scheduler_.observer()) observer->scope_ends();
  return RONDO_OK;
}

Status Orchestrator::alloc(uint32_t dtype, uint32_t ndim, const int64_t* shape, rondo_tensor* out) {
  RONDO_TRY(enter());
  rondo_error error;
  uint64_t bytes = 0;
  if (out == nullptr) rondo::fail(&error, RONDO_INVALID_ARGUMENT, "out is null");
  if (out == nullptr || lay_out(*out, dtype, ndim, shape, bytes, &error) != RONDO_OK)
    return refuse(error, "rondo_alloc");
  Heap& heap = ring_->heap;
  if (!heap.admits(bytes)) {
    if (Observer* observer = scheduler_.observer()) observer->allocates(nullptr, bytes);
    rondo::fail(&error, RONDO_HEAP_EXHAUSTED,
                "%" PRIu64 " bytes were asked for while open scopes hold %" PRIu64
                "; raise ring_heap[%u] from %" PRIu64,
                bytes, heap.held(), ring_index(), heap.budget());
    return refuse(error, "rondo_alloc");
  }

  out->data = heap.next_block();
  if (heap.is_reused() && window_.in_flight() != 0) {
    const Footprint block = footprint_of_range(address_of(*out), heap.reused_bytes(bytes));
    const auto is_free = [&] { return !window_.map().in_use(block); };
    if (!is_free()) {
      const Busy busy(*this);
      if (!window_.finds_room(is_free)) {
        if (heap.step_aside()) {
          out->data = heap.next_block();
        } else {
          window_.wait_until(Resource::kHeap, is_free);
        }
      }
      RONDO_TRY(scheduler_.run().status());
    }
  }
  if (log_ != nullptr)
    log_->add_alloc(ring_index(), heap, static_cast<std::byte*>(out->data), bytes);
  if (scheduler_.chip_info().is_modelled) [[unlikely]]
    platform::note_alloc(scheduler_.chip(),
                         {static_cast<std::byte*>(out->data), static_cast<size_t>(bytes)},
                         log_ != nullptr && log_->abandoned() == RONDO_MISS_NONE);
  heap.take(bytes);
  if (Observer* observer = scheduler_.observer())
    observer->allocates(static_cast<std::byte*>(out->data), bytes);
  out->origin = scopes_[depth_].origin;
  return RONDO_OK;
}

Status Orchestrator::wait(const rondo_tensor* tensor, uint32_t access) {
  RONDO_TRY(enter());
  rondo_error error;
  if (access > RONDO_INOUT)
    rondo::fail(&error, RONDO_INVALID_ARGUMENT,
                "access 0x%x is not RONDO_IN, RONDO_OUT or RONDO_INOUT", access);
  if (access > RONDO_INOUT || check_view(tensor, access, true, &error) != RONDO_OK)
    return refuse(error, "rondo_wait");
  if (log_ != nullptr) log_->abandon(RONDO_MISS_WAITED);
  if (Observer* observer = scheduler_.observer()) observer->waits_for(*tensor, access);
  if (window_.in_flight() != 0) {
    const Busy busy(*this);
    window_.wait_for(*tensor, writes(access));
  }
  if (scheduler_.chip_info().is_modelled) platform::note_wait(scheduler_.chip(), *tensor, access);
  return enter();
}

}  // namespace rondo
