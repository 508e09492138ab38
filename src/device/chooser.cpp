#include "device/chooser.h"

namespace rondo {

void Chooser::begin(platform::Chip* clock) {
  clock_ = clock;
  std::ranges::fill(free_ns_, 0);
}

// It never ends where its views would not fit.
Chooser::Forecast Chooser::forecast(const rondo_task& task, uint32_t space, uint64_t run_ns,
                                    uint64_t now_ns) {
  Forecast result{space, std::max(free_ns_[space], now_ns), 0, run_ns};
  uint64_t buffer_bytes = 0;
  for (const rondo_arg& arg : std::span(task.args.tensors, task.args.tensor_count)) {
    const Footprint print = footprint_of(*arg.tensor);
    if (print.empty()) continue;
    const Box box = box_around(print);
    const auto [missing_bytes, ready_ns] = residency_.whereabouts(box, arg.tensor->space, space);
    result.start_ns = std::max(result.start_ns, ready_ns);
    if (missing_bytes != 0 && arg.access != RONDO_OUT)
      result.move_ns += executor_.expected_copy_ns(missing_bytes);
    if (arg.tensor->space == space) continue;
    // What is first written away from home must go back in the end.
    if (missing_bytes != 0 && writes(arg.access))
      result.move_ns += executor_.expected_copy_ns(missing_bytes);
    buffer_bytes = saturating_add(buffer_bytes, Residency::buffer_bytes(box, false));
  }
  if (buffer_bytes > pools_[space]->limit()) result.start_ns = platform::kForever;
  return result;
}

Chooser::Choice Chooser::choose(const rondo_task& task, const Kernel& kernel, bool may_use_cores) {
  StreamKernel& stream = *kernel.stream;
  const auto device_count = static_cast<uint32_t>(pools_.size() - 1);
  if (!may_use_cores && task.target_count == 1) return {task.targets[0] + 1, 0};
  if (!may_use_cores && device_count == 1) return {1, 0};

  const uint64_t now_ns = clock_ != nullptr ? platform::device_now_ns(*clock_) : 0;
  uint64_t bytes = 0;
  for (const rondo_arg& arg : std::span(task.args.tensors, task.args.tensor_count))
    bytes = saturating_add(bytes, packed_bytes(*arg.tensor));
  const uint64_t timed_ns = DeviceExecutor::expected_kernel_ns(stream, bytes);
  const uint64_t device_ns = std::max(timed_ns, launch_ns_);
  Forecast best;
  for (uint32_t at = 0; at < (task.target_count != 0 ? task.target_count : device_count); ++at) {
    const Forecast device =
        forecast(task, (task.target_count != 0 ? task.targets[at] : at) + 1, device_ns, now_ns);
    if (at == 0 || device.end_ns() < best.end_ns()) best = device;
  }

  if (may_use_cores) {
    const uint64_t core_ns = scaled_ns(kernel.profile->typical_ns, stream.core_bytes, bytes);
    const uint64_t blocks = std::max<uint32_t>(task.block_count, 1);
    Forecast cores = forecast(task, 0, core_ns * ((blocks - 1) / core_count_ + 1), now_ns);
    const bool awaits_time = core_ns == 0 && (stream.is_tried_on_core || clock_ == nullptr);
    // One task can seldom pay for a move that a whole loop would gain by. So the quicker place is
    // spared as much of the move as the kernel has lost by staying away from it.
    Forecast& quicker = cores.run_ns < best.run_ns ? cores : best;
    const uint64_t gain_ns = std::max(cores.run_ns, best.run_ns) - quicker.run_ns;
    quicker.move_ns -= std::min(quicker.move_ns, stream.forgone_ns);
    const bool takes_cores =
        best.start_ns == platform::kForever || (!awaits_time && cores.end_ns() < best.end_ns());
    if (takes_cores == (&quicker == &cores)) {
      stream.forgone_ns -= std::min(stream.forgone_ns, gain_ns);
    } else if (!awaits_time && quicker.move_ns != 0) {
      stream.forgone_ns += gain_ns;
    }
    if (takes_cores) {
      stream.is_tried_on_core = true;
      stream.core_bytes = core_ns == 0 ? bytes : blend(stream.core_bytes, bytes);
      free_ns_[0] = std::max(free_ns_[0], now_ns) + core_ns * blocks / core_count_;
      return {0, cores.end_ns()};
    }
  }
  // Tasks that wait for their data leave the device free meanwhile.
  free_ns_[best.space] = std::max(free_ns_[best.space], now_ns) + best.run_ns;
  return {best.space, best.end_ns()};
}

}  // namespace rondo
