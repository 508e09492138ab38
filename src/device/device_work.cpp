// What a device task enqueues, and how long that takes.
#include "base/tuning.h"
#include "device/device_executor.h"
#include "tensor/tensor.h"

namespace rondo {
namespace {

uint64_t bytes_of_task(const Member& member) {
  uint64_t bytes = 0;
  for (const rondo_arg& arg : std::span(member.args.tensors, member.args.tensor_count))
    bytes = saturating_add(bytes, packed_bytes(*arg.tensor));
  return bytes;
}

void keep_out_of_graphs(const Segment::Task& task) {
  if (StreamKernel* kernel = task.plan->members[0].kernel->stream)
    kernel->can_be_captured.store(false, std::memory_order_relaxed);
}

}  // namespace

uint64_t DeviceExecutor::expected_kernel_ns(const StreamKernel& kernel, uint64_t bytes) {
  return scaled_ns(kernel.device_ns.load(std::memory_order_relaxed),
                   kernel.device_bytes.load(std::memory_order_relaxed), bytes);
}

uint64_t DeviceExecutor::expected_ns(const TaskPlan& plan) const {
  const Member& member = plan.members[0];
  if (plan.issue->kind == Issue::Kind::kGraph)
    return static_cast<Segment*>(plan.issue->graph)->expected_ns;
  if (plan.issue->kind == Issue::Kind::kCopy)
    return expected_copy_ns(packed_bytes(*member.args.tensors[0].tensor));
  const uint64_t ns = expected_kernel_ns(*member.kernel->stream, bytes_of_task(member));
  return ns != 0 ? ns : tuning::kUntimedDeviceTaskNs;
}

void DeviceExecutor::note_times(const TaskPlan& plan, Streams::Times times) {
  const Member& member = plan.members[0];
  const bool is_copy = plan.issue->kind == Issue::Kind::kCopy;
  if (!is_copy) {
    StreamKernel& kernel = *member.kernel->stream;
    const uint32_t mean_ns = kernel.device_ns.load(std::memory_order_relaxed);
    const uint64_t ns =
        std::clamp<uint64_t>(times.end_ns - std::min(times.begin_ns, times.end_ns), 1, UINT32_MAX);
    // The first launch may have had to load code, so a much shorter time replaces the mean.
    const bool replaces = mean_ns == 0 || ns < mean_ns / 8;
    const uint64_t bytes = bytes_of_task(member);
    kernel.device_ns.store(static_cast<uint32_t>(replaces ? ns : blend(mean_ns, ns)),
                           std::memory_order_relaxed);
    kernel.device_bytes.store(
        replaces ? bytes : blend(kernel.device_bytes.load(std::memory_order_relaxed), bytes),
        std::memory_order_relaxed);
    if (mean_ns == 0) kernel.until_timed = 0;
  }
  TaskObserver* observer = plan.task->set->run->observer;
  if (observer == nullptr) return;
  TaskObserver::DeviceWork work{};
  work.task = plan.id;
  work.kernel = is_copy ? nullptr : member.kernel;
  work.device = plan.issue->stream / platform::kStreamsADevice;
  work.stream = plan.issue->stream % platform::kStreamsADevice;
  work.begin_ns = times.begin_ns;
  work.end_ns = times.end_ns;
  if (is_copy) {
    work.bytes = packed_bytes(*member.args.tensors[0].tensor);
    work.to_space = member.args.tensors[0].tensor->space;
    work.from_space = member.args.tensors[1].tensor->space;
  }
  observer->device_work(work);
}

Status DeviceExecutor::enqueue_work(TaskPlan& plan, uint32_t stream,
                                    rondo_error* error) {  // NOLINT(misc-no-recursion): one level
  const Member& member = plan.members[0];
  if (plan.issue->kind == Issue::Kind::kGraph) return enqueue_segment(plan, stream, error);
  if (plan.issue->kind == Issue::Kind::kCopy) {
    const rondo_tensor& to = *member.args.tensors[0].tensor;
    const rondo_tensor& from = *member.args.tensors[1].tensor;
    if (from.space == 0 && to.space != 0) work_.bytes_to_devices += packed_bytes(to);
    if (from.space != 0 && to.space == 0) work_.bytes_from_devices += packed_bytes(to);
    return platform::copy_on_stream(*port_, stream, to, from, error);
  }
  if (!is_capturing_) {
    ++work_.task_count;
    work_.launch_count += member.block_count;
  }
  for (uint32_t block = 0; block < member.block_count && plan.task->set->run->status() == RONDO_OK;
       ++block)
    RONDO_TRY(platform::launch_on_stream(*port_, stream, &plan, block, error));
  return RONDO_OK;
}

Status DeviceExecutor::enqueue_segment(const TaskPlan& plan, uint32_t stream,
                                       rondo_error* error) {  // NOLINT(misc-no-recursion)
  Segment& segment = *static_cast<Segment*>(plan.issue->graph);
  RunState& run = *plan.task->set->run;
  if (segment.is_current(run) ||
      (!segment.has_failed && capture(segment, run, stream / platform::kStreamsADevice))) {
    work_.task_count += segment.kernel_count;
    ++work_.launch_count;
    return platform::launch_graph(*port_, stream, *segment.graph, error);
  }
  // One stream keeps their order. The next replay will have other segments.
  for (const Segment::Task& task : segment.tasks) {
    if (!run.halted()) RONDO_TRY(enqueue_work(*task.plan, stream, error));
  }
  return RONDO_OK;
}

bool DeviceExecutor::capture(Segment& segment, const RunState& run,
                             uint32_t device) {  // NOLINT(misc-no-recursion)
  segment.is_captured = false;
  segment.has_failed = true;
  if (!platform::begin_capture(*port_, device, segment.graph)) return false;
  is_capturing_ = true;
  has_failed_in_capture_ = false;
  const bool is_whole = std::ranges::all_of(
      segment.tasks, [&](const Segment::Task& task) {  // NOLINT(misc-no-recursion)
        if (!platform::begin_step(*port_, task.earlier)) return false;
        const Status status = enqueue_work(*task.plan, platform::kCaptureStream, nullptr);
        if (platform::end_step(*port_) && status == RONDO_OK && !has_failed_in_capture_)
          return true;
        // If the kernel has really failed, it will again when it is launched as usual. After a
        // cancel it was not called at all.
        if (run.status() == RONDO_OK) keep_out_of_graphs(task);
        return false;
      });
  is_capturing_ = false;
  const bool is_wanted = run.status() == RONDO_OK;
  const bool is_kept = platform::end_capture(*port_, is_whole && is_wanted);
  segment.has_failed = is_wanted && !is_kept;
  // If no one step is to blame, none of its kernels is trusted again.
  if (is_whole && segment.has_failed) std::ranges::for_each(segment.tasks, keep_out_of_graphs);
  if (!is_kept) return false;
  segment.note_capture(run);
  return true;
}

platform::DeviceCall DeviceExecutor::prepare_call(TaskPlan& plan, uint32_t block, void* stream) {
  const Member& member = plan.members[0];
  const Kernel& kernel = *member.kernel;
  call_.set = plan.task->set;
  call_.begin(kernel, member.args, plan.id);
  rondo_kernel_call& call = call_.call;
  call.user_data = kernel.stream->user_data;
  call.scratch = kernel.stream->scratch;
  call.block_index = block;
  call.block_count = member.block_count;
  call.stream = stream;
  call.device = member.cubes[0];
  return {call_.run().halted() ? nullptr : kernel.stream->fn,
          {&call, kernel.name, kernel.cost_ns, kernel.cost_user_data, member.block_count, 1, false},
          &call_.thrown,
          kernel.stream->runs_on_cores_too,
          caller_};
}

void DeviceExecutor::end_call(int32_t code) {
  if (code == 0) return;
  if (!is_capturing_) return call_.fail_run(code);
  has_failed_in_capture_ = true;
  call_.thrown.happened = false;
}

}  // namespace rondo
