#include "job.h"

#include <numeric>

namespace bench {

Worker make_worker(uint32_t flags, uint32_t core_count) {
  rondo_worker_options options{};
  options.struct_size = sizeof options;
  options.flags = flags;
  options.core_count = core_count;
  rondo_worker* worker = nullptr;
  rondo_error error;
  require(rondo_worker_create(&options, &worker, &error) == RONDO_OK, error.message);
  return {worker, rondo_worker_destroy};
}

Callable bind(const Worker& worker, const rondo_callable_desc& desc) {
  rondo_callable* callable = nullptr;
  rondo_error error;
  require(rondo_bind_callable(worker.get(), &desc, &callable, &error) == RONDO_OK, error.message);
  return {callable, rondo_unbind_callable};
}

rondo_run_stats run(const Callable& callable, const rondo_args& args,
                    const rondo_call_config* config) {
  rondo_run_stats stats{};
  stats.struct_size = sizeof stats;
  rondo_error error;
  require(rondo_run_prepared(callable.get(), &args, config, &stats, &error) == RONDO_OK,
          error.message);
  return stats;
}

Job::Job(Workload workload)
    : workload_(std::move(workload)), memory_(static_cast<size_t>(workload_.word_count)) {
  rondo_tensor_wrap(&words_, memory_.data(), RONDO_U32, 1, &workload_.word_count);
  reset();
  Emitter serial(nullptr);
  workload_.emit(serial, words_);
  expected_ = checksum();
}

Callable Job::bind(const Worker& worker, uint32_t flags,
                   std::initializer_list<rondo_kernel_fn> kernels) {
  std::vector<rondo_kernel_desc> table;
  for (const rondo_kernel_fn fn : kernels) {
    rondo_kernel_desc& kernel = table.emplace_back();
    kernel.struct_size = sizeof kernel;
    kernel.fn = fn;
  }
  rondo_callable_desc desc{};
  desc.struct_size = sizeof desc;
  desc.flags = flags;
  desc.kernels = table.data();
  desc.kernel_count = static_cast<uint32_t>(table.size());
  desc.user_data = &workload_;
  desc.orchestration = [](rondo_orch* orch, const rondo_args* args, void* workload) -> int32_t {
    Emitter emitter(orch);
    static_cast<Workload*>(workload)->emit(emitter, *args->tensors[0].tensor);
    return 0;
  };
  return bench::bind(worker, desc);
}

rondo_run_stats Job::run(const Callable& callable, const rondo_call_config* config) {
  reset();
  const rondo_arg use = inout(words_);
  const rondo_run_stats stats = bench::run(callable, {&use, nullptr, 1, 0}, config);
  require(checksum() == expected_, "the result differs from serial execution");
  return stats;
}

void Job::reset() { std::iota(memory_.begin(), memory_.end(), 0U); }

uint64_t Job::checksum() const {
  return std::accumulate(memory_.begin(), memory_.end(), uint64_t{0},
                         [](uint64_t sum, uint32_t word) { return sum * 33 + word; });
}

std::vector<Sample> inferred_costs(std::initializer_list<Workload> workloads,
                                   std::initializer_list<rondo_kernel_fn> kernels,
                                   const rondo_call_config* config) {
  const Worker worker = make_worker(RONDO_WORKER_NO_INLINE);
  std::vector<Job> jobs(workloads.begin(), workloads.end());
  std::vector<Callable> callables;
  std::vector<Case> cases;
  for (size_t i = 0; i < jobs.size(); ++i) {
    callables.push_back(jobs[i].bind(worker, 0, kernels));
    cases.emplace_back([&, i] { return per_task(jobs[i].run(callables[i], config)); });
    cases.back()();
  }
  return medians(cases, 11, 3);
}

}  // namespace bench
