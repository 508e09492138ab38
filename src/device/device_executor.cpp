// A device task from ready to ended. What it enqueues is in device_work.cpp.
#include "device/device_executor.h"

#include <cinttypes>

#include "base/tuning.h"

namespace rondo {
namespace {

RunState& run_of(const TaskPlan& plan) { return *plan.task->set->run; }

enum Queue : uint32_t { kComputing, kInbound, kOutbound, kQueuesADevice };

Queue queue_of(const TaskPlan& plan) {
  if (plan.issue->kind != Issue::Kind::kCopy) return kComputing;
  const Member& member = plan.members[0];
  const uint32_t space = member.cubes[0] + 1;
  if (member.args.tensors[0].tensor->space != space) return kOutbound;
  return member.args.tensors[1].tensor->space != space ? kInbound : kComputing;
}

void follow(TaskPlan& later, const Issue& earlier) {
  uint64_t& awaited = later.issue->awaited[earlier.stream];
  awaited = std::max(awaited, earlier.position);
}

}  // namespace

platform::DeviceProgram DeviceExecutor::program() {
  static constexpr auto kOf = [](void* context) { return static_cast<DeviceExecutor*>(context); };
  return {this, [](void* self) { return kOf(self)->step_for_port(); },
          [](void* self, void* task, uint32_t block, void* stream) {
            return kOf(self)->prepare_call(*static_cast<TaskPlan*>(task), block, stream);
          },
          [](void* self, int32_t code) { kOf(self)->end_call(code); }};
}

bool DeviceExecutor::create(const Allocator& allocator, platform::Devices& port,
                            uint32_t device_count) {
  port_ = &port;
  costs_ = platform::device_costs(port);
  stream_count_ = device_count * platform::kStreamsADevice;
  call_.call.struct_size = sizeof call_.call;
  call_.call.member_count = 1;
  return ready_.create(allocator, device_count * kQueuesADevice) &&
         streams_.create(allocator, port, device_count);
}

void DeviceExecutor::begin_run(RunState& /*run*/, const rondo_call_config& /*config*/) {
  const platform::Caller caller = platform::describe_caller();
  const Lock lock(mutex_);
  caller_ = caller;
  work_ = {};
}

// Streams are asked one after another, so a task can be seen to end before one that it followed.
void DeviceExecutor::end_run(RunState& /*run*/) {
  const auto is_idle = [&] {
    const Lock lock(mutex_);
    return task_count_ == 0;
  };
  if (!is_idle()) scheduler_.help_until([&](bool /*idle*/) { return is_idle(); });
}

void DeviceExecutor::add_work(rondo_run_stats& stats) const {
  stats.bytes_to_devices = work_.bytes_to_devices;
  stats.bytes_from_devices = work_.bytes_from_devices;
  stats.device_task_count = work_.task_count;
  stats.device_launch_count = work_.launch_count;
}

// ---- Ready ----

bool DeviceExecutor::follow_if_issued(TaskPlan& later, const TaskPlan& earlier) {
  if (earlier.issue->is_issued) follow(later, *earlier.issue);
  return earlier.issue->is_issued;
}

void DeviceExecutor::add_ready(TaskPlan& plan) {
  plan.order = ++post_count_;
  ready_[plan.members[0].cubes[0] * kQueuesADevice + queue_of(plan)].insert(plan.tickets[0]);
  ++task_count_;
  has_tasks_.store(true, std::memory_order_relaxed);
}

void DeviceExecutor::post_before_poll(TaskPlan& plan) {
  add_ready(plan);
  has_news_ = true;
  if (!std::exchange(is_port_watching_, true)) platform::request_step(*port_);
}

void DeviceExecutor::post(TaskPlan& plan) {
  const Lock lock(mutex_);
  add_ready(plan);
  is_port_watching_ = true;
  platform::request_step(*port_);
}

// ---- Steps ----

bool DeviceExecutor::poll(bool may_linger) {
  const bool has_ended = has_tasks_.load(std::memory_order_relaxed) && step(may_linger);
  has_news_ |= has_ended;
  return has_ended;
}

uint64_t DeviceExecutor::rest() {
  // Modelled time passes only while core 0 sleeps.
  if (scheduler_.chip_info().is_modelled || !has_tasks_.load(std::memory_order_relaxed))
    return platform::kForever;
  const uint64_t now_ns = platform::now_ns();
  if (std::exchange(has_news_, false)) news_ns_ = now_ns;
  return now_ns - news_ns_ < tuning::kDeviceSpinNs ? 0 : platform::kForever;
}

bool DeviceExecutor::step_for_port() {
  step(true);
  const Lock lock(mutex_);
  return is_port_watching_ = task_count_ != 0;
}

// True if a task has ended.
bool DeviceExecutor::step(bool collects) {
  bool has_ended = false;
  mutex_.lock();
  must_step_again_ = true;
  if (!std::exchange(is_stepping_, true)) {
    while (std::exchange(must_step_again_, false)) {
      issue_ready();
      if (!collects && first_ended_ == nullptr) break;
      mutex_.unlock();
      if (collects) collect();
      has_ended |= retire_ended();
      mutex_.lock();
    }
    is_stepping_ = false;
  }
  mutex_.unlock();
  return has_ended;
}

// Has the lock, and lets go of it while a kernel is called.
void DeviceExecutor::issue_ready() {
  while (TaskPlan* plan = take_ready()) {
    mutex_.unlock();
    issue(*plan);
    mutex_.lock();
    release_at_issue(*plan);
  }
}

// The most urgent, and then the oldest, of the tasks whose streams have room.
TaskPlan* DeviceExecutor::take_ready() {
  TicketHeap* best = nullptr;
  for (TicketHeap& ready : ready_) {
    TaskPlan* plan = ready.first();
    if (plan == nullptr) continue;
    if (best != nullptr && std::pair(best->first()->priority, plan->order) >
                               std::pair(plan->priority, best->first()->order))
      continue;
    plan->issue->stream = choose_stream(*plan);
    if (streams_.has_room(plan->issue->stream) || run_of(*plan).status() != RONDO_OK) best = &ready;
  }
  if (best == nullptr) return nullptr;
  TaskPlan* plan = best->first();
  best->remove(plan->tickets[0]);
  return plan;
}

uint32_t DeviceExecutor::choose_stream(const TaskPlan& plan) const {
  const uint32_t device = plan.members[0].cubes[0];
  const Queue queue = queue_of(plan);
  if (queue == kComputing) return streams_.choose_compute_stream(device, *plan.issue);
  return device * platform::kStreamsADevice +
         (queue == kInbound ? platform::kInboundStream : platform::kOutboundStream);
}

void DeviceExecutor::issue(TaskPlan& plan) {
  RunState& run = run_of(plan);
  Issue& issue = *plan.issue;
  if (run.halted()) {
    issue.position = 0;
    return add_ended(plan);
  }
  issue.expected_ns = expected_ns(plan);
  bool is_timed = run.observer != nullptr;
  if (issue.kind == Issue::Kind::kKernel) {
    StreamKernel& kernel = *plan.members[0].kernel->stream;
    if (kernel.until_timed-- == 0) {
      kernel.until_timed = tuning::kDeviceTasksATiming - 1;
      is_timed = true;
    }
  }
  rondo_error error;
  const auto check = [&](Status status) {
    if (status == RONDO_OK) return true;
    if (issue.kind == Issue::Kind::kKernel) {
      prefix(&error, status, "task %" PRIu64 " (kernel '%.100s'): ", plan.id,
             plan.members[0].kernel->name);
    } else if (issue.kind == Issue::Kind::kCopy) {
      prefix(&error, status, "a copy between spaces: ");
    }
    error.task = issue.kind == Issue::Kind::kGraph ? 0 : plan.id;
    run.fail(error);
    return false;
  };
  if (check(streams_.begin(plan, is_timed, &error)))
    check(enqueue_work(plan, issue.stream, &error));
  check(streams_.end(plan, is_timed, &error));
}

// Has the lock, under which the submitter adds the edges that are met here.
void DeviceExecutor::release_at_issue(TaskPlan& plan) {
  plan.issue->is_issued = true;
  const TaskSlotState& task = *plan.task;
  const TaskSet& set = *task.set;
  // Acquire pairs with the submitter's release of the other entries.
  const uint32_t count = task.successor_count.load(std::memory_order_acquire);
  task.for_each_successor_span(count, [&](std::span<const Successor> successors) {
    for (const Successor successor : successors) {
      if (!successor.is_met_at_issue()) continue;
      TaskPlan& later = *set.launches[successor.task()].plan;
      follow(later, *plan.issue);
      if (successor.waits_for_no_other() || Scheduler::count_down(*later.task, 1)) add_ready(later);
    }
  });
}

// ---- Ending ----

void DeviceExecutor::add_ended(TaskPlan& plan) {
  plan.next_gang = nullptr;
  (first_ended_ == nullptr ? first_ended_ : last_ended_->next_gang) = &plan;
  last_ended_ = &plan;
}

void DeviceExecutor::collect() {
  streams_.collect(
      [&](TaskPlan& plan, Streams::Times times) {
        if (times.end_ns != 0) note_times(plan, times);
        add_ended(plan);
      },
      [&](const rondo_error& cause) { fail_unfinished(cause); });
}

// A fault shows on every stream of its device, so it is pinned on a task only if no other was open.
void DeviceExecutor::fail_unfinished(const rondo_error& cause) {
  const TaskPlan* earliest = nullptr;
  uint64_t count = 0;
  streams_.for_each_unfinished([&](const TaskPlan& plan) {
    if (plan.issue->kind == Issue::Kind::kCopy) return;
    count += plan.issue->kind == Issue::Kind::kKernel
                 ? 1
                 : static_cast<Segment*>(plan.issue->graph)->tasks.size();
    if (earliest == nullptr || plan.id < earliest->id) earliest = &plan;
  });
  rondo_error error = cause;
  if (count == 1) {
    prefix(&error, error.status, "task %" PRIu64 " (kernel '%.100s'): ", earliest->id,
           earliest->members[0].kernel->name);
    error.task = earliest->id;
  } else if (count != 0) {
    prefix(&error, error.status,
           "one of %" PRIu64 " unfinished tasks, from task %" PRIu64 " (kernel '%.100s') on: ",
           count, earliest->id, earliest->members[0].kernel->name);
  }
  streams_.for_each_unfinished([&](const TaskPlan& plan) { run_of(plan).fail(error); });
}

// Without the lock, since this posts the tasks that it releases.
bool DeviceExecutor::retire_ended() {
  uint64_t count = 0;
  for (; first_ended_ != nullptr; ++count)
    scheduler_.retire_from_outside(*std::exchange(first_ended_, first_ended_->next_gang)->task);
  if (count == 0) return false;
  const Lock lock(mutex_);
  must_step_again_ = true;  // Tasks that were held back may have room now.
  if ((task_count_ -= count) == 0) {
    has_tasks_.store(false, std::memory_order_relaxed);
    platform::wake_core(scheduler_.chip(), 0);
  }
  return true;
}

}  // namespace rondo
