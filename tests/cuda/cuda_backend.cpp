#include "cuda_backend.h"

namespace backend {

const bool kHasGraphs = true;

void configure(rondo_worker_options& options, uint64_t /*seed*/, std::string& /*text*/) {
  options.devices = options.device_count != 0 ? gpu::ordinals() : nullptr;
}

int32_t enqueue(const rondo_kernel_call* call, const mix_work& work) {
  gpu::Result result = gpu::BeforeLaunch::current ? gpu::BeforeLaunch::current(call) : 0;
  if (result == gpu::kSuccess) result = gpu::launch_mix(call->stream, work);
  if (result == gpu::kSuccess) return 0;
  const char* name = nullptr;
  gpu::cu().cuGetErrorName(result, &name);
  return rondo_kernel_fail(call, result, name);
}

}  // namespace backend
