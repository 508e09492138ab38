// What the swimlane adds to a task while the graph runs, what writing it takes afterwards, and that
// nothing of either stays once it is off.
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "benchmarks.h"
#include "job.h"

namespace bench {
namespace {

void compare(const char* path, uint32_t worker_flags, uint32_t callable_flags) {
  std::printf(" %s\n", path);
  std::string folder = std::filesystem::temp_directory_path() / "rondo-bench-XXXXXX";
  require(mkdtemp(folder.data()) != nullptr, "no temporary folder");
  rondo_call_config swimlane{};
  swimlane.struct_size = sizeof swimlane;
  swimlane.diagnostics = RONDO_DIAGNOSTIC_SWIMLANE;
  swimlane.output_prefix = folder.c_str();

  Job job(repeated_stencil(20'000));
  const Worker worker = make_worker(worker_flags), untraced_worker = make_worker(worker_flags);
  const Callable callable = job.bind(worker, callable_flags);
  const Callable untraced = job.bind(untraced_worker, callable_flags);
  // A run comes first, since writing a file leaves the cores asleep and the caches cold.
  const auto in_graph = [&](const Callable& which, const rondo_call_config* config) {
    job.run(which);
    const rondo_run_stats stats = job.run(which, config);
    if (config != nullptr) std::filesystem::remove_all(folder);
    return Sample{static_cast<double>(stats.device_wall_ns) /
                  static_cast<double>(stats.task_count)};
  };
  const auto cost = medians(
      {[&] { return in_graph(untraced, nullptr); }, [&] { return in_graph(callable, nullptr); },
       [&] { return in_graph(callable, &swimlane); },
       [&] { return per_task(job.run(callable, &swimlane)); }},
      41, 3);
  std::filesystem::remove_all(folder);
  print_figure("off", cost[1].ns, "ns a task");
  print_figure("writing the swimlane, after the graph", cost[3].ns - cost[2].ns, "ns a task");
  print_at_most("off / never on", cost[1].ns / cost[0].ns, 1.02);
  print_figure("the swimlane adds, in the graph", cost[2].ns - cost[1].ns, "ns a task");
  print_at_most("that / 50 ns", (cost[2].ns - cost[1].ns) / 50, 1);
}

}  // namespace

void diagnostics() {
  compare("inline", 0, 0);
  compare("scheduled", RONDO_WORKER_NO_INLINE, 0);
  compare("replayed", 0, RONDO_CALLABLE_STATIC_GRAPH);
}

}  // namespace bench
