// Rondo beside OpenMP. Only one of them has threads at a time; openmp_peer.c mirrors these cases.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include "benchmarks.h"
#include "cholesky/cholesky.h"
#include "job.h"

namespace bench {
namespace {

std::string own_folder() {
  char path[PATH_MAX] = {};
  require(readlink("/proc/self/exe", path, sizeof path - 1) > 0, "cannot find this program");
  const std::string program = path;
  return program.substr(0, program.rfind('/') + 1);
}

// Runs a peer program at OpenMP's best settings, and reads the nanoseconds that it prints.
Sample run_peer(const std::string& program, const std::vector<std::string>& arguments,
                uint32_t threads) {
  std::vector<const char*> argv = {program.c_str()};
  for (const std::string& argument : arguments) argv.push_back(argument.c_str());
  argv.push_back(nullptr);
  const std::string thread_count = "OMP_NUM_THREADS=" + std::to_string(threads);
  std::vector<const char*> environment = {thread_count.c_str(), "OMP_WAIT_POLICY=active",
                                          "OMP_PROC_BIND=true"};
  // Such as OPENBLAS_CORETYPE, without which the two sides could run different kernels.
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (std::string_view(*variable).starts_with("OPENBLAS_")) environment.push_back(*variable);
  }
  environment.push_back("OPENBLAS_NUM_THREADS=1");
  environment.push_back(nullptr);
  int ends[2];
  require(pipe(ends) == 0, "cannot make a pipe");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  const int refusal =
      posix_spawn(&child, argv[0], &actions, nullptr, const_cast<char**>(argv.data()),
                  const_cast<char**>(environment.data()));
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  int status = -1;
  if (refusal == 0) waitpid(child, &status, 0);
  char text[64] = {};
  const bool answered = status == 0 && read(ends[0], text, sizeof text - 1) > 0;
  close(ends[0]);
  require(answered, "the OpenMP program failed");
  return {std::strtod(text, nullptr)};
}

// Prints Rondo's time over that of the fastest OpenMP library that was built.
void compare(const std::string& label, const Case& rondo, const std::vector<std::string>& arguments,
             double target, double budget_seconds) {
  const uint32_t threads = rondo_worker_core_count(make_worker(0).get());
  std::vector<std::string> names = {"Rondo"};
  std::vector<Case> cases = {rondo};
  for (const char* name : {"openmp_peer", "openmp_peer_llvm"}) {
    const std::string program = own_folder() + name;
    if (access(program.c_str(), X_OK) != 0) continue;
    names.emplace_back(name);
    cases.emplace_back([=] { return run_peer(program, arguments, threads); });
  }
  require(cases.size() > 1, "this build found no OpenMP to compare with");

  const auto time = medians(cases, 7, budget_seconds);
  double best_peer = time[1].ns;
  for (size_t i = 0; i < time.size(); ++i) {
    const bool brief = time[0].ns < 1e6;
    print_figure((label + ", " + names[i]).c_str(), time[i].ns / (brief ? 1 : 1e6),
                 brief ? "ns" : "ms");
    if (i > 0) best_peer = std::min(best_peer, time[i].ns);
  }
  print_at_most((label + ", Rondo / OpenMP").c_str(), time[0].ns / best_peer, target);
}

Sample one_task_runs(int64_t runs) {
  rondo_kernel_desc kernel{};
  kernel.struct_size = sizeof kernel;
  kernel.fn = [](const rondo_kernel_call* call) -> int32_t {
    ++*static_cast<int64_t*>(call->args.tensors[0].tensor->data);
    return 0;
  };
  rondo_callable_desc desc{};
  desc.struct_size = sizeof desc;
  desc.kernels = &kernel;
  desc.kernel_count = 1;
  desc.orchestration = [](rondo_orch* orch, const rondo_args* args, void*) -> int32_t {
    rondo_task task{};
    task.struct_size = sizeof task;
    task.args = *args;
    return rondo_submit(orch, &task, nullptr);
  };
  const Worker worker = make_worker(0);
  const Callable callable = bench::bind(worker, desc);

  int64_t counter = 0;
  rondo_tensor view;
  rondo_tensor_wrap(&view, &counter, RONDO_I64, 0, nullptr);
  const rondo_arg use = inout(view);
  const rondo_args args{&use, nullptr, 1, 0};
  double start = 0;
  for (int64_t i = -runs; i < runs; ++i) {  // The first half warms up.
    if (i == 0) start = now_ns();
    rondo_run_prepared(callable.get(), &args, nullptr, nullptr, nullptr);
  }
  const double elapsed = now_ns() - start;
  require(counter == 2 * runs, "a run did not count");
  return {elapsed / static_cast<double>(runs)};
}

// The second of two factorisations.
Sample warm_cholesky(const std::vector<double>& a, int64_t n, uint64_t tile) {
  const Worker worker = make_worker(0);
  const Callable callable = bench::bind(worker, cholesky_callable);
  std::vector<double> factor = a;
  const int64_t shape[] = {n, n};
  rondo_tensor matrix;
  rondo_tensor_wrap(&matrix, factor.data(), RONDO_F64, 2, shape);
  const rondo_arg use = inout(matrix);
  run(callable, {&use, &tile, 1, 1});
  std::copy(a.begin(), a.end(), factor.begin());
  const rondo_run_stats stats = run(callable, {&use, &tile, 1, 1});
  require(cholesky_residual_is_small(cholesky_residual(a.data(), factor.data(), n), n) != 0,
          "the factor is wrong");
  return {static_cast<double>(stats.host_wall_ns)};
}

void compare_cholesky(int64_t n, uint64_t tile, double target, double budget_seconds) {
  std::vector<double> a(static_cast<size_t>(n * n));
  fill_covariance(a.data(), n);
  compare(
      "order " + std::to_string(n) + ", tile " + std::to_string(tile),
      [&] { return warm_cholesky(a, n, tile); },
      {"cholesky", std::to_string(n), std::to_string(tile)}, target, budget_seconds);
}

}  // namespace

void latency() {
  constexpr int64_t kRuns = 20'000;
  compare(
      "one task", [] { return one_task_runs(kRuns); }, {"latency", std::to_string(kRuns)}, 1, 6);
}

void cholesky() {
  tiles_use_one_thread();
  compare_cholesky(800, 16, 1, 2);
  compare_cholesky(1120, 32, 1, 2);
  compare_cholesky(1408, 128, 1.05, 3.5);
}

}  // namespace bench
