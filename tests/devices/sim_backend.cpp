#include "devices/backend.h"

namespace backend {

const bool kHasGraphs = false;

void configure(rondo_worker_options& options, uint64_t seed, std::string& text) {
  text = "{\"seed\": " + std::to_string(seed) + "}";
  options.platform_options = text.c_str();
}

int32_t enqueue(const rondo_kernel_call* /*call*/, const mix_work& work) {
  mix_run(&work);
  return 0;
}

}  // namespace backend
