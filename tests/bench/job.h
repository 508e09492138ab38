// Owning a worker and a callable, and running a workload with its result checked.
#pragma once

#include <memory>
#include <vector>

#include "measure.h"
#include "workloads.h"

namespace bench {

using Worker = std::unique_ptr<rondo_worker, decltype(&rondo_worker_destroy)>;
using Callable = std::unique_ptr<rondo_callable, decltype(&rondo_unbind_callable)>;

// These throw Rondo's message on failure. 0 cores means all.
Worker make_worker(uint32_t flags, uint32_t core_count = 0);
Callable bind(const Worker& worker, const rondo_callable_desc& desc);
rondo_run_stats run(const Callable& callable, const rondo_args& args,
                    const rondo_call_config* config = nullptr);

// A workload with its memory, and the result that serial execution gives.
class Job {
 public:
  explicit Job(Workload workload);

  // A workload's tasks run the first of `kernels`. The callable must not outlive the job.
  Callable bind(const Worker& worker, uint32_t flags = 0,
                std::initializer_list<rondo_kernel_fn> kernels = {mix_kernel});

  // Runs from the initial memory, and throws unless the result is the serial one.
  rondo_run_stats run(const Callable& callable, const rondo_call_config* config = nullptr);

 private:
  void reset();
  [[nodiscard]] uint64_t checksum() const;

  Workload workload_;
  std::vector<uint32_t> memory_;
  rondo_tensor words_{};
  uint64_t expected_ = 0;
};

inline Sample per_task(const rondo_run_stats& stats) {
  return {static_cast<double>(stats.host_wall_ns) / static_cast<double>(stats.task_count)};
}

// The median time per task of each workload, warm, with nothing run inline.
std::vector<Sample> inferred_costs(std::initializer_list<Workload> workloads,
                                   std::initializer_list<rondo_kernel_fn> kernels = {mix_kernel},
                                   const rondo_call_config* config = nullptr);

}  // namespace bench
