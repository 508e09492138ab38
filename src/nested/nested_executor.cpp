#include "nested/nested_executor.h"

#include <cinttypes>

#include "nested/nested_domain.h"
#include "scheduler/block_views.h"
#include "scheduler/shared_run.h"

namespace rondo {
namespace {

// Kept apart, or the error would take stack at each level of a recursion.
[[gnu::cold, gnu::noinline]] void fail_for_frame(RunState& run, rondo_task_id id) {
  rondo_error error;
  fail(&error, RONDO_OUT_OF_MEMORY, "out of memory for a nested task of task %" PRIu64, id);
  run.fail(error);
}

}  // namespace

NestedExecutor::NestedExecutor(Scheduler& scheduler)
    : scheduler_(scheduler),
      memory_(scheduler.allocator(),
              tuning::kNestedSlabBytesACore * (size_t{scheduler.chip_info().core_count} + 1)) {}

NestedExecutor* NestedExecutor::create(Scheduler& scheduler) {
  const Allocator& allocator = scheduler.allocator();
  auto* made = allocator.create<NestedExecutor>(scheduler);
  if (made == nullptr) return nullptr;
  if (made->cores_.reserve(allocator, scheduler.chip_info().core_count + 1)) {
    for (PerCore& own : made->cores_) std::construct_at(&own, made->memory_);
    if (scheduler.adopt(*made)) return made;
  }
  made->destroy();
  return static_cast<NestedExecutor*>(scheduler.nested());
}

void NestedExecutor::destroy() { scheduler_.allocator().destroy(this); }

void NestedExecutor::give_back_memory() {
  for (PerCore& own : cores_) {
    own.cache = NestedMemory::Cache(memory_);
    own.bottom = nullptr;
  }
  memory_.give_back_slabs();
}

// ---- Calling kernels ----

NestedExecutor::Frame* NestedExecutor::add_frame(uint32_t core, PerCore& own) {
  Frame*& frame = own.top != nullptr ? own.top->inner : own.bottom;
  if (frame == nullptr) {
    void* memory = own.cache.take(sizeof(Frame));
    if (memory == nullptr) return nullptr;
    frame = new (memory) Frame{};
    frame->outer = own.top;
    frame->level = own.top != nullptr ? own.top->level + 1 : 0;
    rondo_kernel_call& call = frame->active.call;
    call.struct_size = sizeof call;
    call.core = core;
    call.cube = scheduler_.chip_info().cores[core].cube;
    call.block_count = call.member_count = 1;
  }
  frame->spare = NestedTask::create(own.cache, *this);
  return frame->spare != nullptr ? frame : nullptr;
}

// A kernel that is already on this core's stack has the core's scratch, so this call gets another.
void NestedExecutor::launch_with_scratch(PerCore& own, Frame& frame) {
  ActiveCall& active = frame.active;
  const Frame* user = &frame;
  while (user != nullptr &&
         (user->outer_call == nullptr || user->outer_call->kernel != active.kernel))
    user = user->outer;
  if (user == nullptr) return launch(active);
  const size_t bytes = active.kernel->scratch_stride;
  void* const scratch = active.call.scratch = own.cache.take(bytes);
  if (scratch == nullptr)
    return active.end(refuse_call(&active.call, RONDO_OUT_OF_MEMORY, "no memory for its scratch"));
  launch(active);
  own.cache.give_back(scratch, bytes);
}

void NestedExecutor::run(const Taker& taker, NestedClaim claim) {
  run_block(taker, claim.task->state, {claim.task->launch.plan, 0, claim.block});
}

void NestedExecutor::run_block(const Taker& taker, TaskSlotState& task, Claim claim) {
  PerCore& own = per_core(taker.core);
  RunState& run = *task.set->run;
  const TaskLaunch& launch = launch_of(task);
  TaskPlan* const plan = claim.plan;
  Frame* const frame = next_frame(taker.core, own);
  if (frame == nullptr) fail_for_frame(run, launch.id);
  bool is_held = plan != nullptr;
  const bool skip = plan != nullptr ? plan->skips_block(run.halted()) : run.halted();
  if (!skip && frame != nullptr) {
    ActiveCall& active = frame->active;
    active.set = task.set;
    active.task = &task;
    active.slot_is_blank = false;
    if (plan == nullptr) {
      call(own, *frame, taker.waiter, *launch.kernel, launch.args, launch.id);
    } else {
      const Member& member = active.enter_block(claim);
      call(own, *frame, taker.waiter, *member.kernel,
           plan->has_block_views ? args_of_block(member.args, claim.block) : member.args,
           launch.id);
      active.leave_block();
    }
    is_held = is_held || active.deferred;
    if (active.deferred) scheduler_.note_open_task(active);
  }
  if (plan != nullptr && plan->is_gang) scheduler_.gangs().drop_from_barrier(*plan);
  if (is_held) return end_block(taker.core, task);
  if (TaskSlotState* ancestor = end_task(taker.core, NestedTask::of(*task.set)))
    scheduler_.retire_from_outside(*ancestor);
}

// ---- Ending tasks ----

void NestedExecutor::end_block(uint32_t core, TaskSlotState& task) {
  // acq_rel pairs with the other holders' decrements.
  if (task.holds.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  NestedTask* const nested = NestedTask::of(*task.set);
  if (TaskSlotState* ended = nested != nullptr ? end_task(core, nested) : &task)
    scheduler_.retire_from_outside(*ended);
}

TaskSlotState* NestedExecutor::task_ends(Core& core, TaskSlotState& task) {
  return end_task(core.index, NestedTask::of(*task.set));
}

// The end of the last task of a recursion ends all its ancestors, so this is a loop.
TaskSlotState* NestedExecutor::end_task(uint32_t core, NestedTask* task) {
  while (true) {
    TaskSlotState* const parent = task->domain->end_task(*task, core);
    // acq_rel, as in end_block().
    if (parent == nullptr || parent->holds.fetch_sub(1, std::memory_order_acq_rel) != 1)
      return nullptr;
    task = NestedTask::of(*parent->set);
    if (task == nullptr) return parent;
  }
}

// ---- Finding tasks ----

void NestedExecutor::post(NestedTask& task, uint32_t core) {
  TaskPlan* const plan = task.launch.plan;
  const uint32_t block_count = task.block_count();
  // Relaxed: the lock of the list or of the gangs publishes it.
  if (plan != nullptr) task.state.holds.store(plan->block_count, std::memory_order_relaxed);
  if (plan != nullptr && plan->is_gang) return scheduler_.gangs().post(*plan);
  if (task.priority != 0 && !has_priorities_.load(std::memory_order_relaxed))
    has_priorities_.store(true, std::memory_order_relaxed);
  const bool is_placed = task.is_placed();
  per_core(core).ready.add(task);
  wake_waiters();
  // A core that cannot run the task would swallow a single wake-up.
  if (is_placed) return scheduler_.gangs().wake_everyone();
  scheduler_.wake_near(core, block_count);
}

bool NestedExecutor::suits(const Taker& taker, const NestedTask& task) const {
  if (task.depth <= taker.depth || task.priority < taker.least_priority) return false;
  if (!task.is_placed()) return taker.waiter == nullptr || task.set.run == &taker.waiter->run();
  const Member& member = task.launch.plan->members[0];
  if (member.runs_on(scheduler_.chip_info(), taker.core)) return true;
  if constexpr (!kIsMinimal) {
    // Other runs may hold its cores. No kernel of a failed run is called, so any core will do.
    if (const SharedRun* shared = scheduler_.shared();
        shared != nullptr && !scheduler_.is_modelled())
      return task.set.run->status() != RONDO_OK || shared->stands_in_for(member, taker.core);
  }
  return false;
}

NestedClaim NestedExecutor::take(const Taker& taker) {
  const auto count = static_cast<uint32_t>(cores_.size());
  uint32_t first = taker.core;
  if (has_priorities_.load(std::memory_order_relaxed)) {
    for (uint32_t core = 0; core < count; ++core) {
      const ReadyList &list = cores_[core].ready, &best = cores_[first].ready;
      if (list.size() != 0 && (best.size() == 0 || list.best_priority() > best.best_priority()))
        first = core;
    }
  }
  const bool is_seeded = scheduler_.chip_info().is_seeded;
  for (uint32_t turn = 0; turn < count; ++turn) {
    const uint32_t core = first + turn - (first + turn < count ? 0 : count);
    ReadyList& list = cores_[core].ready;
    if (list.size() == 0) continue;
    const bool takes_newest = is_seeded ? scheduler_.seeded_draw() % 2 == 0 : core == taker.core;
    const NestedClaim claim =
        list.take(takes_newest, [&](const NestedTask& task) { return suits(taker, task); });
    if (claim.task != nullptr) return claim;
  }
  return {};
}

bool NestedExecutor::has_work_for(const Taker& taker) {
  return std::ranges::any_of(cores_, [&](PerCore& other) {
    return other.ready.has([&](const NestedTask& task) { return suits(taker, task); });
  });
}

bool NestedExecutor::has_work_for(uint32_t core) { return has_work_for(Taker{core}); }

bool NestedExecutor::take(Core& core, int64_t least_priority) {
  const NestedClaim claim = take(Taker{core.index, 0, nullptr, least_priority});
  return (per_core(core.index).taken = claim).task != nullptr;
}

void NestedExecutor::run_taken(Core& core) { run(Taker{core.index}, per_core(core.index).taken); }

// ---- Waiting ----

void NestedExecutor::take_seat(const Taker& taker) {
  const Claim claim = scheduler_.gangs().take_seat(taker.core);
  run_block(taker, *claim.plan->task, claim);
}

void NestedExecutor::leave_gangs(const Taker& taker) {
  Gangs& gangs = scheduler_.gangs();
  if (gangs.concern(taker.core) && gangs.leave(taker.core) == Gangs::Verdict::kSeated)
    take_seat(taker);
}

// With nothing to run it stands by for gangs, of any depth, since a child's gang may be behind
// them.
uint64_t NestedExecutor::help_until(const Taker& taker, FunctionRef<bool()> done) {
  Gangs& gangs = scheduler_.gangs();
  const auto is_seated = [&] {
    return gangs.concern(taker.core) &&
           gangs.consult(taker.core, INT64_MIN) == Gangs::Verdict::kSeated;
  };
  SharedRun::KernelWait shared_wait(scheduler_, taker.core);
  uint64_t task_ns = 0;
  while (!done()) {
    if (const NestedClaim claim = take(taker); claim.task != nullptr) {
      leave_gangs(taker);
      const uint64_t began_ns = scheduler_.now_ns();
      run(taker, claim);
      task_ns = scheduler_.now_ns() - began_ns;
    } else if (is_seated()) {
      take_seat(taker);
    } else {
      gangs.waiting_kernels().sleep(scheduler_.chip(), taker.core, [&]() -> uint64_t {
        // A model looks round by itself, once no core has anything to do.
        uint64_t patience_ns = platform::kForever;
        if (!scheduler_.is_modelled()) {
          patience_ns = scheduler_.look_round(taker.core);
          if constexpr (!kIsMinimal) patience_ns = std::min(patience_ns, shared_wait.look());
        }
        return done() || has_work_for(taker) || is_seated() ? 0 : patience_ns;
      });
    }
  }
  leave_gangs(taker);
  return task_ns;
}

uint64_t NestedExecutor::wait(const ActiveCall& waiter, uint32_t depth, FunctionRef<bool()> done) {
  const KernelPause pause(waiter);
  return help_until({waiter.call.core, depth, &waiter}, done);
}

void NestedExecutor::help_at_barrier(const ActiveCall& block, uint32_t round) {
  const NestedTask* const own = NestedTask::of(*block.set);
  wait(block, own != nullptr ? own->depth : 0, [&] { return Gangs::is_over(*block.plan, round); });
}

void NestedExecutor::stand_in(uint32_t core, const platform::Goal& goal) {
  help_until({core}, [&] { return goal.reached(goal.context, true); });
}

}  // namespace rondo
