// Counts what cores share, at 2, 16 and 64 cores of the modelled machine: lines [CASE].
//
// The orchestration submits a task each microsecond or so, and tasks are as long as keeps the other
// cores at a given load. So the work for each core is the same at every size.
#include <rondo/rondo.h>

#include <cstdio>
#include <exception>
#include <string_view>
#include <vector>

#include "../measure.h"
#include "machine.h"

namespace {

constexpr uint32_t kTasks = 2048, kWidth = 256, kBlocks = 1024;
constexpr uint64_t kPaceNs = 2000;

enum class Shape { kIndependent, kStencil, kAfterOnePriority, kPriorities, kBlocksOfTasks };

struct Pattern {
  const char* name;
  Shape shape;
  uint64_t load_percent;
  uint32_t callable_flags = 0;
};

constexpr Pattern kPatterns[] = {
    {"Independent, cores mostly idle", Shape::kIndependent, 10},
    {"Independent, cores half idle", Shape::kIndependent, 50},
    {"Independent, cores busy", Shape::kIndependent, 150},
    {"Stencil, cores busy", Shape::kStencil, 150},
    {"The same after one priority", Shape::kAfterOnePriority, 150},
    {"Stencil, replayed", Shape::kStencil, 150, RONDO_CALLABLE_STATIC_GRAPH},
    {"Priorities, cores busy", Shape::kPriorities, 150},
    {"Blocks, counted as tasks", Shape::kBlocksOfTasks, 150},
};

struct Trial {
  const Pattern& pattern;
  uint32_t core_count;
  std::vector<uint64_t> cells = std::vector<uint64_t>(kTasks);
  uint64_t calls = 0;
  machine::Counts in_submit{};

  static int32_t kernel(const rondo_kernel_call* call) {
    Trial& trial = *static_cast<Trial*>(call->user_data);
    const uint64_t mean_ns = kPaceNs * (trial.core_count - 1) * trial.pattern.load_percent / 100;
    // Equal times would keep the cores in step.
    machine::pass_time(mean_ns * (90 + ++trial.calls * 13 % 21) / 100);
    return 0;
  }

  void submit(rondo_orch* orch, uint32_t index) {
    rondo_tensor views[4];
    rondo_arg uses[4];
    rondo_task task{};
    task.struct_size = sizeof task;
    task.args.tensors = uses;
    const auto use = [&](uint32_t cell, uint32_t access) {
      rondo_tensor& view = views[task.args.tensor_count];
      rondo_tensor_wrap(&view, &cells[cell], RONDO_U64, 0, nullptr);
      uses[task.args.tensor_count++] = {&view, access, 0};
    };
    const Shape shape = pattern.shape;
    if (shape == Shape::kStencil || shape == Shape::kAfterOnePriority) {
      const uint32_t from = index / kWidth % 2 * kWidth;
      for (const uint32_t column : {index + kWidth - 1, index, index + 1})
        use(from + column % kWidth, RONDO_IN);
      use(kWidth - from + index % kWidth, RONDO_OUT);
    } else {
      use(index, RONDO_INOUT);
    }
    if (shape == Shape::kPriorities || (shape == Shape::kAfterOnePriority && index == 0))
      task.priority = 1;
    if (shape == Shape::kBlocksOfTasks) task.block_count = kBlocks;

    machine::pass_time(kPaceNs);
    const machine::Counts before = machine::main_thread_counts();
    rondo_submit(orch, &task, nullptr);
    const machine::Counts after = machine::main_thread_counts();
    in_submit.accesses += after.accesses - before.accesses;
    in_submit.misses += after.misses - before.misses;
    in_submit.wake_ups += after.wake_ups - before.wake_ups;
  }

  static int32_t orchestrate(rondo_orch* orch, const rondo_args* /*args*/, void* self) {
    Trial& trial = *static_cast<Trial*>(self);
    const uint32_t count = trial.pattern.shape == Shape::kBlocksOfTasks ? kTasks / kBlocks : kTasks;
    for (uint32_t index = 0; index < count; ++index) trial.submit(orch, index);
    return 0;
  }

  // The first run warms up.
  void run() {
    rondo_error error;
    const auto check = [&](rondo_status status) {
      bench::require(status == RONDO_OK, error.message);
    };
    rondo_worker_options options{};
    options.struct_size = sizeof options;
    options.core_count = core_count;
    options.cube_count = 1;
    options.flags = RONDO_WORKER_NO_INLINE;
    rondo_worker* worker = nullptr;
    check(rondo_worker_create(&options, &worker, &error));
    rondo_kernel_desc work{};
    work.struct_size = sizeof work;
    work.fn = kernel;
    work.user_data = this;
    rondo_callable_desc desc{};
    desc.struct_size = sizeof desc;
    desc.flags = pattern.callable_flags;
    desc.orchestration = orchestrate;
    desc.user_data = this;
    desc.kernels = &work;
    desc.kernel_count = 1;
    rondo_callable* callable = nullptr;
    check(rondo_bind_callable(worker, &desc, &callable, &error));
    check(rondo_run_prepared(callable, nullptr, nullptr, nullptr, &error));
    machine::forget_writes();
    in_submit = {};
    check(rondo_run_prepared(callable, nullptr, nullptr, nullptr, &error));
    busiest = machine::busiest_line();
    rondo_unbind_callable(callable);
    rondo_worker_destroy(worker);
    bench::require(calls == 2 * kTasks, "a kernel was called too seldom or too often");
  }

  machine::Line busiest{};
};

double per_task(uint64_t count) { return static_cast<double>(count) / kTasks; }

}  // namespace

int main(int argc, char** argv) try {
  std::puts(
      "| Tasks | Cores | Busiest line: moves | Its writers | Submit: accesses | Misses | Wake-ups "
      "|\n"
      "|---|---|---|---|---|---|---|");
  bool missed = false;
  for (const Pattern& pattern : kPatterns) {
    if (argc > 1 && !std::string_view(pattern.name).starts_with(argv[1])) continue;
    uint64_t accesses_on_two = 0;
    for (const uint32_t core_count : {2, 16, 64}) {
      Trial trial{pattern, core_count};
      trial.run();
      const machine::Counts submit = trial.in_submit;
      std::printf("| %s | %u | %.2f | %u | %.0f | %.1f | %.2f |\n",
                  core_count == 2 ? pattern.name : "", core_count,
                  per_task(trial.busiest.write_misses), trial.busiest.writer_count,
                  per_task(submit.accesses), per_task(submit.misses), per_task(submit.wake_ups));
      std::fflush(stdout);
      if (core_count == 2) accesses_on_two = submit.accesses;
      const bool is_shared_by_most =
          trial.busiest.writer_count > core_count / 2 && per_task(trial.busiest.write_misses) > 0.5;
      const bool has_grown = per_task(submit.accesses) > 1.25 * per_task(accesses_on_two) + 5;
      missed |= core_count == 64 && (is_shared_by_most || has_grown);
    }
  }
  if (missed)
    std::puts("MISSED: at 64 cores, most write one line for most tasks, or a submit has grown");
  return missed ? 3 : 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "failed: %s\n", failure.what());
  return 1;
}
