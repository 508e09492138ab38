// Costs that must not grow with what else the worker has: threads that call it, and bound kernels.
#include <atomic>
#include <cstdio>
#include <latch>
#include <thread>

#include "benchmarks.h"
#include "job.h"

namespace bench {
namespace {

// Its tasks count themselves in their view. Each runs the last of the kernels, and the run's scalar
// says how many there are.
Callable bind_counting(const Worker& worker, const uint32_t& kernel_count, uint32_t flags = 0) {
  rondo_kernel_desc kernel{};
  kernel.struct_size = sizeof kernel;
  kernel.fn = [](const rondo_kernel_call* call) -> int32_t {
    ++*static_cast<uint64_t*>(call->args.tensors[0].tensor->data);
    return 0;
  };
  const std::vector<rondo_kernel_desc> kernels(kernel_count, kernel);
  rondo_callable_desc desc{};
  desc.struct_size = sizeof desc;
  desc.flags = flags;
  desc.kernels = kernels.data();
  desc.kernel_count = kernel_count;
  desc.user_data = const_cast<uint32_t*>(&kernel_count);
  desc.orchestration = [](rondo_orch* orch, const rondo_args* args, void* count) -> int32_t {
    rondo_task task{};
    task.struct_size = sizeof task;
    task.kernel = *static_cast<uint32_t*>(count) - 1;
    task.args = *args;
    for (uint64_t left = args->scalars[0]; left != 0; --left) rondo_submit(orch, &task, nullptr);
    return 0;
  };
  return bench::bind(worker, desc);
}

// False unless every task ran.
bool run_counting(const Callable& callable, uint64_t runs, uint64_t tasks_a_run) {
  uint64_t counter = 0;
  rondo_tensor view;
  rondo_tensor_wrap(&view, &counter, RONDO_U64, 0, nullptr);
  const rondo_arg use = inout(view);
  const rondo_args args{&use, &tasks_a_run, 1, 1};
  for (uint64_t left = runs; left != 0; --left)
    rondo_run_prepared(callable.get(), &args, nullptr, nullptr, nullptr);
  return counter == runs * tasks_a_run;
}

// Starting and joining the threads is not timed.
Sample run_from_threads(const Callable& callable, int thread_count) {
  constexpr int kRuns = 40'000;
  std::latch ready(thread_count + 1), done(thread_count + 1), timed(1);
  std::atomic<bool> is_right = true;
  std::vector<std::jthread> threads;
  threads.reserve(thread_count);
  for (int index = 0; index < thread_count; ++index) {
    threads.emplace_back([&] {
      ready.arrive_and_wait();
      if (!run_counting(callable, kRuns / thread_count, 1)) is_right = false;
      done.count_down();
      timed.wait();
    });
  }
  ready.arrive_and_wait();
  const double began = now_ns();
  done.arrive_and_wait();
  const Sample sample{(now_ns() - began) / kRuns};
  timed.count_down();
  require(is_right, "a run did not count");
  return sample;
}

void compare_kernel_counts(const char* path, uint32_t worker_flags, uint64_t runs,
                           uint64_t tasks_a_run) {
  static constexpr uint32_t kCounts[] = {10, 100'000, 1'000'000};
  const Worker worker = make_worker(worker_flags);
  std::vector<Callable> callables;
  std::vector<Case> cases;
  for (const uint32_t& count : kCounts) {
    callables.push_back(bind_counting(worker, count));
    cases.emplace_back([&, index = cases.size()] {
      const double began = now_ns();
      require(run_counting(callables[index], runs, tasks_a_run), "a task did not count");
      return Sample{(now_ns() - began) / static_cast<double>(runs * tasks_a_run)};
    });
  }
  std::printf(" %s\n", path);
  const auto cost = medians(cases, 11, 2);
  print_figure("10 kernels bound", cost[0].ns, "ns a task");
  print_at_most("100,000 / 10", cost[1].ns / cost[0].ns, 1.5);
  print_at_most("1,000,000 / 10", cost[2].ns / cost[0].ns, 1.5);
}

}  // namespace

void callers() {
  const uint32_t kernel_count = 1;
  const Worker worker = make_worker(0);
  for (const uint32_t flags : {0U, uint32_t{RONDO_CALLABLE_CONCURRENT}}) {
    const Callable callable = bind_counting(worker, kernel_count, flags);
    const auto from = [&](int threads) -> Case {
      return [&callable, threads] { return run_from_threads(callable, threads); };
    };
    std::puts(flags == 0 ? " taking turns" : " overlapping");
    const auto cost = medians({from(4), from(400), from(4'000)}, 5);
    print_figure("4 calling threads", cost[0].ns, "ns a run");
    print_at_most("400 / 4", cost[1].ns / cost[0].ns, 3);
    print_at_most("4,000 / 4", cost[2].ns / cost[0].ns, 3);
  }
}

void kernels() {
  compare_kernel_counts("inline", 0, 1, 200'000);
  compare_kernel_counts("scheduled", RONDO_WORKER_NO_INLINE, 1, 200'000);
  compare_kernel_counts("runs of one task", 0, 20'000, 1);
}

}  // namespace bench
