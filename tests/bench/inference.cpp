// The cost of inference on views that are harder than a repeated stencil's, and in long runs.
#include "benchmarks.h"
#include "job.h"

namespace bench {
namespace {

constexpr double kMebibyte = 1 << 20;

// Time per task, and the memory that a new worker needs for the run.
Case first_run(const Workload& workload) {
  return [=] {
    return in_fresh_process([&] {
      Job job(workload);
      const double before = peak_resident_bytes();
      const Worker worker = make_worker(RONDO_WORKER_NO_INLINE);
      Sample sample = per_task(job.run(job.bind(worker)));
      sample.bytes = peak_resident_bytes() - before;
      return sample;
    });
  };
}

void compare_lengths(const Workload& million, const Workload& ten_million) {
  const auto cost = medians({first_run(million), first_run(ten_million)}, 5, 7);
  print_figure("1M tasks", cost[0].ns, "ns a task");
  print_figure("10M tasks", cost[1].ns, "ns a task");
  print_figure("1M tasks, resident", cost[0].bytes / kMebibyte, "MiB");
  print_figure("10M tasks, resident", cost[1].bytes / kMebibyte, "MiB");
  print_at_most("cost per task, 10M / 1M", cost[1].ns / cost[0].ns, 1.25);
  print_at_most("memory, 10M / 1M", cost[1].bytes / cost[0].bytes, 1.25);
}

}  // namespace

void views() {
  constexpr uint64_t kTasks = 200'000;
  const auto cost = inferred_costs({repeated_stencil(kTasks), fresh_stencil(kTasks, kLineWords),
                                    halo_tiles(kTasks), scoped_stencil(kTasks)});
  print_figure("repeated stencil", cost[0].ns, "ns a task");
  print_figure("views that never repeat", cost[1].ns, "ns a task");
  print_figure("tiles with halos", cost[2].ns, "ns a task");
  print_figure("scopes and allocations", cost[3].ns, "ns a task");
  print_at_most("never repeated / stencil", cost[1].ns / cost[0].ns, 2);
  print_at_most("halos / stencil", cost[2].ns / cost[0].ns, 4);
  print_at_most("scopes / stencil", cost[3].ns / cost[0].ns, 4);
}

void scale() { compare_lengths(repeated_stencil(1'000'000), repeated_stencil(10'000'000)); }

void scale_fresh() { compare_lengths(fresh_stencil(1'000'000, 4), fresh_stencil(10'000'000, 4)); }

}  // namespace bench
