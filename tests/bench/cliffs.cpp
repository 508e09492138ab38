// Patterns of views that could make inference or recording quadratic, each at two sizes. The kernel
// touches no memory, so the views lie in address space that is only reserved.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <string>

#include "benchmarks.h"
#include "job.h"

namespace bench {
namespace {

// Submits tasks of one view of bytes each.
class Submitter {
 public:
  explicit Submitter(rondo_orch* orch) : orch_(orch) {}

  void submit(uint32_t access, int64_t first, int64_t rows, int64_t stride,
              int64_t columns = 1) const {
    static void* const kMemory = mmap(nullptr, size_t{1} << 40, PROT_NONE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (kMemory == MAP_FAILED) {
      rondo_orch_fail(orch_, 1, "1 TiB of address space could not be reserved");
      return;
    }
    const int64_t shape[] = {rows, columns};
    rondo_tensor view;
    rondo_tensor_wrap(&view, static_cast<char*>(kMemory) + first, RONDO_U8, 2, shape);
    view.strides[0] = stride;
    const rondo_arg use{&view, access, 0};
    rondo_task task{};
    task.struct_size = sizeof task;
    task.args = {&use, nullptr, 1, 0};
    rondo_submit(orch_, &task, nullptr);
  }

 private:
  rondo_orch* orch_;
};

// Makes about that many tasks.
using Pattern = void (*)(Submitter, int64_t tasks);

void suffix_writes(Submitter to, int64_t tasks) {
  for (int64_t at = 0; at < tasks; ++at) to.submit(RONDO_INOUT, at, tasks - at, 1);
}

void prefix_reads(Submitter to, int64_t tasks) {
  for (int64_t at = 0; at < tasks / 2; ++at) {
    to.submit(RONDO_OUT, at, 1, 1);
    to.submit(RONDO_IN, 0, at + 1, 1);
  }
}

void columns_after_many_shapes(Submitter to, int64_t tasks) {
  constexpr int64_t kRows = 1000, kShapes = 600;
  for (int64_t shape = 0; shape < kShapes; ++shape)
    to.submit(RONDO_INOUT, kRows * tasks + shape * 4096, 2, 8 + shape, 2);
  for (int64_t at = 0; at < tasks; ++at) to.submit(RONDO_INOUT, at, kRows, tasks);
}

// The even elements of each row, in turn with the odd columns. No two share an element.
void stepped_rows_and_columns(Submitter to, int64_t tasks) {
  for (int64_t at = 0; at < tasks / 2; ++at) {
    to.submit(RONDO_INOUT, at * tasks, tasks / 2, 2);
    to.submit(RONDO_INOUT, 2 * at + 1, tasks / 2, tasks);
  }
}

// Sweeps of a cube along each axis in turn.
void crossing_pencils(Submitter to, int64_t tasks) {
  int64_t side = 1;
  while (3 * side * side < tasks) ++side;
  const int64_t strides[] = {1, side, side * side};
  for (int axis = 0; axis < 3; ++axis) {
    for (int64_t at = 0; at < side * side; ++at) {
      const int64_t first =
          at % side * strides[axis == 0 ? 1 : 0] + at / side * strides[axis == 2 ? 1 : 2];
      to.submit(RONDO_INOUT, first, side, strides[axis]);
    }
  }
}

enum class Mode { kStreamed, kRecorded, kTraced };

// On a new worker, since an old one would know the views of the smaller size only.
Sample run_pattern(Pattern pattern, int64_t tasks, Mode mode) {
  rondo_kernel_desc kernel{};
  kernel.struct_size = sizeof kernel;
  kernel.fn = [](const rondo_kernel_call*) -> int32_t { return 0; };
  rondo_callable_desc desc{};
  desc.struct_size = sizeof desc;
  desc.flags = mode == Mode::kRecorded ? RONDO_CALLABLE_STATIC_GRAPH : 0;
  desc.kernels = &kernel;
  desc.kernel_count = 1;
  desc.user_data = &pattern;
  desc.orchestration = [](rondo_orch* orch, const rondo_args* args, void* own) -> int32_t {
    (*static_cast<Pattern*>(own))(Submitter(orch), static_cast<int64_t>(args->scalars[0]));
    return 0;
  };
  const std::string folder =
      std::filesystem::temp_directory_path() / ("rondo-cliffs-" + std::to_string(getpid()));
  rondo_call_config config{};
  config.struct_size = sizeof config;
  if (mode == Mode::kTraced) {
    config.diagnostics = RONDO_DIAGNOSTIC_DEPS;
    config.output_prefix = folder.c_str();
  }
  const Worker worker = make_worker(RONDO_WORKER_NO_INLINE);
  const Callable callable = bench::bind(worker, desc);
  const auto count = static_cast<uint64_t>(tasks);
  const double began = now_ns();
  const rondo_run_stats stats = run(callable, {nullptr, &count, 0, 1}, &config);
  const Sample sample{(now_ns() - began) / static_cast<double>(stats.task_count)};
  std::filesystem::remove_all(folder);
  require(stats.task_count >= count, "tasks are missing");
  require(mode != Mode::kRecorded || stats.recorded == 1, "the run left no recording");
  return sample;
}

void compare_sizes(const char* name, Pattern pattern, int64_t tasks, Mode mode = Mode::kStreamed) {
  const auto cost = medians({[&] { return run_pattern(pattern, tasks, mode); },
                             [&] { return run_pattern(pattern, 10 * tasks, mode); }},
                            7, 3);
  std::printf(" %s\n", name);
  print_figure((std::to_string(tasks) + " tasks").c_str(), cost[0].ns, "ns a task");
  print_at_most("ten times as many", cost[1].ns / cost[0].ns, 2);
}

}  // namespace

void cliffs() {
  compare_sizes("columns after many shapes", columns_after_many_shapes, 8'000);
  compare_sizes("writes of suffixes", suffix_writes, 20'000);
  compare_sizes("the same, recorded", suffix_writes, 20'000, Mode::kRecorded);
  compare_sizes("reads of prefixes, recorded", prefix_reads, 20'000, Mode::kRecorded);
  compare_sizes("the same, traced", prefix_reads, 20'000, Mode::kTraced);
  compare_sizes("stepped rows and columns", stepped_rows_and_columns, 100'000);
  compare_sizes("crossing pencils", crossing_pencils, 100'000);
}

}  // namespace bench
