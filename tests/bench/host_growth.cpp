// What a host spends on one block, callable or task, when there are a thousand and ten thousand.
// With CASE and COUNT it does that one job once, for a profiler that counts instructions.
#include <rondo/rondo.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string_view>

#include "measure.h"

using namespace bench;

namespace {

class Host {
 public:
  explicit Host(uint32_t children) {
    rondo_worker_options options{};
    options.struct_size = sizeof options;
    options.level = RONDO_LEVEL_HOST;
    options.core_count = 1;
    options.child_count = children;
    check(rondo_worker_create(&options, &worker, &error));
  }
  Host(const Host&) = delete;
  ~Host() {
    for (rondo_callable* callable : callables_) rondo_unbind_callable(callable);
    rondo_worker_destroy(worker);
  }

  // Kernel 0 is an empty child callable, and kernel 1 an empty ordinary one.
  void bind_and_run(rondo_orchestration_fn orchestration, void* user_data, int window) {
    rondo_callable_desc child{};
    child.struct_size = sizeof child;
    rondo_callable_desc desc = child;
    child.name = "empty";
    child.library = LEVELS_PLUGIN;
    rondo_kernel_desc kernels[2] = {};
    kernels[0].struct_size = kernels[1].struct_size = sizeof kernels[0];
    kernels[0].child = &child;
    kernels[1].fn = [](const rondo_kernel_call* /*call*/) { return 0; };
    desc.kernels = kernels;
    desc.kernel_count = 2;
    desc.orchestration = orchestration;
    desc.user_data = user_data;
    check(rondo_bind_callable(worker, &desc, &callables_.emplace_back(), &error));
    rondo_call_config config{};
    config.struct_size = sizeof config;
    config.runtime_env.ring_task_window[0] = window;
    check(rondo_run_prepared(callables_.back(), nullptr, &config, nullptr, &error));
  }

  void check(rondo_status status) const { require(status == RONDO_OK, error.message); }

  rondo_worker* worker = nullptr;
  rondo_error error{};

 private:
  std::vector<rondo_callable*> callables_;
};

// Every other small block is freed, and no later block fits in the holes.
void allocate_past_holes(Host& host, int count) {
  const int64_t small = 64, large = 128;
  std::vector<rondo_tensor> blocks(2 * static_cast<size_t>(count));
  for (rondo_tensor& block : blocks)
    host.check(rondo_malloc(host.worker, 0, RONDO_U8, 1, &small, &block, &host.error));
  for (size_t index = blocks.size(); index != 0; index -= 2)
    host.check(rondo_free(host.worker, &blocks[index - 2], &host.error));
  for (int index = 0; index < count; ++index)
    host.check(rondo_malloc(host.worker, 0, RONDO_U8, 1, &large, blocks.data(), &host.error));
}

void bind_callables(Host& host, int count) {
  const auto submit_one = [](rondo_orch* orch, const rondo_args* /*args*/, void* /*user_data*/) {
    rondo_task task{};
    task.struct_size = sizeof task;
    return rondo_submit(orch, &task, nullptr);
  };
  for (int index = 0; index < count; ++index) host.bind_and_run(submit_one, nullptr, 0);
}

// All become ready at once, with scattered priorities, and none may use child 0.
void release_backlog(Host& host, int count) {
  const auto submit_all = [](rondo_orch* orch, const rondo_args* /*args*/, void* total) {
    rondo_task task{};
    task.struct_size = sizeof task;
    task.kernel = 1;
    rondo_task_id gate = 0;
    rondo_submit(orch, &task, &gate);
    const uint32_t targets[] = {1, 2};
    task = {};
    task.struct_size = sizeof task;
    task.after = &gate;
    task.after_count = 1;
    task.targets = targets;
    task.target_count = 2;
    for (int64_t index = 0; index < *static_cast<int*>(total); ++index) {
      task.priority = static_cast<int32_t>(index * 7919 % 1009);
      rondo_submit(orch, &task, nullptr);
    }
    return 0;
  };
  host.bind_and_run(submit_all, &count, 1 << 17);
}

struct Job {
  const char* name;
  void (*work)(Host&, int);
  uint32_t children;

  [[nodiscard]] Sample take(int count) const {
    Host host(children);
    const double began = now_ns();
    work(host, count);
    return {(now_ns() - began) / count};
  }
};

constexpr Job kJobs[] = {{"holes", allocate_past_holes, 1},
                         {"callables", bind_callables, 1},
                         {"backlog", release_backlog, 3}};

}  // namespace

int main(int argc, char** argv) try {
  for (const Job& job : kJobs) {
    if (argc == 3) {
      if (argv[1] == std::string_view(job.name))
        print_figure(job.name, job.take(static_cast<int>(std::strtol(argv[2], nullptr, 10))).ns,
                     "ns");
      continue;
    }
    const std::vector<Sample> taken =
        medians({[&] { return job.take(1'000); }, [&] { return job.take(10'000); }}, 5);
    std::puts(job.name);
    print_figure("each of 1,000", taken[0].ns, "ns");
    print_at_most("each of 10,000", taken[1].ns / taken[0].ns, 1.5);
  }
  return missed_a_target() ? 3 : 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "failed: %s\n", failure.what());
  return 1;
}
