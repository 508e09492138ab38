// Rondo on a GPU, beside the same work by hand: rondo_bench_cuda [ORDER [TILE [TASKS]]].
//
// The contestants of a comparison take turns, and each figure is a median after a first round.
#include <algorithm>
#include <cmath>
#include <functional>
#include <stdexcept>

#include "cholesky/cholesky.h"
#include "cholesky/libraries.h"
#include "gpu.h"
#include "support/example.h"

namespace {

using gpu::cu;
using gpu::must;

struct Contestant {
  std::function<void()> run;  // Only this is timed.
  std::function<void()> prepare = [] {};
  std::function<void()> check = [] {};
};

void expect(bool condition, const char* what) {
  if (!condition) throw std::runtime_error(what);
}

std::vector<double> race(const std::vector<Contestant>& contestants, int rounds) {
  std::vector<std::vector<double>> times(contestants.size());
  for (int round = 0; round <= rounds; ++round) {
    for (size_t index = 0; index < contestants.size(); ++index) {
      contestants[index].prepare();
      const double start = now_seconds();
      contestants[index].run();
      if (round != 0) times[index].push_back(now_seconds() - start);
      contestants[index].check();
    }
  }
  std::vector<double> medians;
  for (auto& each : times) {
    std::sort(each.begin(), each.end());
    medians.push_back(each[each.size() / 2]);
  }
  return medians;
}

void print_cost(const char* name, double ours, double theirs, int64_t tasks, double most) {
  const double scale = 1e9 / static_cast<double>(tasks);
  printf("%-44s %9.0f ns %9.0f ns %6.2fx the time   at most %.1fx: %s\n", name, ours * scale,
         theirs * scale, ours / theirs, most, ours / theirs <= most ? "met" : "MISSED");
}

void print_speed(const char* name, double ours, double theirs, double least) {
  printf("%-44s %9.1f ms %9.1f ms %6.2fx the speed  at least %.1fx: %s\n", name, ours * 1e3,
         theirs * 1e3, theirs / ours, least, theirs / ours >= least ? "met" : "MISSED");
}

// A worker with one GPU, and one callable.
class Worker {
 public:
  explicit Worker(uint64_t cache_bytes = 0) {
    const rondo_worker_options options = {
        .struct_size = sizeof options, .device_count = 1, .device_cache_bytes = cache_bytes};
    exit_on_error(rondo_worker_create(&options, &handle, &error_), &error_);
  }
  Worker(const Worker&) = delete;
  ~Worker() {
    rondo_unbind_callable(callable_);
    rondo_worker_destroy(handle);
  }

  void bind(const rondo_callable_desc& desc) {
    exit_on_error(rondo_bind_callable(handle, &desc, &callable_, &error_), &error_);
  }

  rondo_tensor allocate(int64_t rows, int64_t columns) {
    const int64_t shape[] = {rows, columns};
    rondo_tensor out;
    exit_on_error(rondo_malloc(handle, 1, RONDO_F64, 2, shape, &out, &error_), &error_);
    return out;
  }

  void run(const rondo_tensor& tensor, uint64_t scalar) {
    const rondo_arg use = {&tensor, RONDO_INOUT, 0};
    const rondo_args args = {&use, &scalar, 1, 1};
    exit_on_error(rondo_run_prepared(callable_, &args, nullptr, &stats, &error_), &error_);
  }

  rondo_worker* handle = nullptr;
  rondo_run_stats stats = {.struct_size = sizeof(rondo_run_stats)};

 private:
  rondo_callable* callable_ = nullptr;
  rondo_error error_{};
};

// A chain of empty kernels, whose length is its scalar.
rondo_callable_desc chain(uint32_t flags) {
  static const rondo_kernel_desc kEmpty = {
      .struct_size = sizeof kEmpty,
      .name = "empty",
      .stream_fn = [](const rondo_kernel_call* call) { return gpu::launch_empty(call->stream); }};
  const auto submit_all = [](rondo_orch* orch, const rondo_args* args, void*) {
    const rondo_task task = {.struct_size = sizeof task, .args = {args->tensors, nullptr, 1, 0}};
    for (uint64_t count = 0; count < args->scalars[0]; ++count) rondo_submit(orch, &task, nullptr);
    return 0;
  };
  return {.struct_size = sizeof(rondo_callable_desc),
          .flags = flags,
          .name = "chain",
          .orchestration = submit_all,
          .kernels = &kEmpty,
          .kernel_count = 1};
}

void time_launches(int64_t tasks) {
  const gpu::OwnStream stream;
  const auto launch_all = [&] {
    for (int64_t task = 0; task < tasks; ++task) must(gpu::launch_empty(stream));
  };
  gpu::Graph graph = nullptr;
  gpu::Executable executable = nullptr;
  must(cu().cuStreamBeginCapture(stream, gpu::kThreadLocalMode));
  launch_all();
  must(cu().cuStreamEndCapture(stream, &graph));
  must(cu().cuGraphInstantiateWithFlags(&executable, graph, 0));

  for (const uint32_t flags : {0U, uint32_t{RONDO_CALLABLE_STATIC_GRAPH}}) {
    Worker worker;
    worker.bind(chain(flags));
    const rondo_tensor cell = worker.allocate(1, 1);
    worker.run(cell, tasks);  // So that the untimed round is the one that captures.
    const auto by_hand = [&] {
      flags == 0 ? launch_all() : must(cu().cuGraphLaunch(executable, stream));
      must(cu().cuStreamSynchronize(stream));
    };
    const auto times = race({{[&] { worker.run(cell, tasks); }}, {by_hand}}, 15);
    expect(worker.stats.device_task_count == static_cast<uint64_t>(tasks), "tasks were left out");
    if (flags == 0) {
      print_cost("streamed empty task / bare launch", times[0], times[1], tasks, 1.3);
    } else {
      print_cost("replayed task / graph by hand", times[0], times[1], tasks, 1.1);
    }
  }
  must(cu().cuGraphExecDestroy(executable));
  must(cu().cuGraphDestroy(graph));
}

struct TiledCholesky : Worker {
  TiledCholesky(int64_t n, int64_t tile, uint64_t cache_bytes = 0)
      : Worker(cache_bytes), kernels(cholesky_gpu_create(handle, n, tile)) {
    bind(cholesky_gpu_callable(kernels));
  }
  TiledCholesky(const TiledCholesky&) = delete;
  ~TiledCholesky() { cholesky_gpu_destroy(kernels); }

  cholesky_gpu* kernels;
};

// One call for the whole matrix. It takes the column-major lower triangle, as is usual with it.
class WholePotrf {
 public:
  WholePotrf(Worker& worker, const rondo_tensor& matrix)
      : n_(static_cast<int>(matrix.shape[0])), matrix_(static_cast<double*>(matrix.data)) {
    exit_on_library_error(call_.cusolverDnCreate(&solver_), "cusolverDnCreate");
    exit_on_library_error(call_.cusolverDnSetStream(solver_, stream_), "cusolverDnSetStream");
    exit_on_library_error(
        call_.cusolverDnDpotrf_bufferSize(solver_, FILL_LOWER, n_, matrix_, n_, &count_),
        "cusolverDnDpotrf_bufferSize");
    workspace_ = static_cast<double*>(worker.allocate(1, int64_t{count_} + 1).data);
    info_ = static_cast<int*>(worker.allocate(1, 1).data);
  }
  WholePotrf(const WholePotrf&) = delete;
  ~WholePotrf() { call_.cusolverDnDestroy(solver_); }

  void run() {
    exit_on_library_error(
        call_.cusolverDnDpotrf(solver_, FILL_LOWER, n_, matrix_, n_, workspace_, count_, info_),
        "cusolverDnDpotrf");
    must(cu().cuStreamSynchronize(stream_));
  }

  void check() {
    int info = -1;
    must(cu().cuMemcpy(gpu::address(&info), gpu::address(info_), sizeof info));
    expect(info == 0, "cuSOLVER's own factorisation failed");
  }

 private:
  gpu_libraries call_ = load_gpu_libraries();
  gpu::OwnStream stream_;
  int n_;
  double* matrix_;
  void* solver_ = nullptr;
  double* workspace_ = nullptr;
  int count_ = 0;
  int* info_ = nullptr;
};

void time_cholesky(int64_t n, int64_t tile) {
  constexpr int kRounds = 3;
  const size_t bytes = n * n * sizeof(double);
  std::vector<double> a(n * n);
  std::vector<double> factor(n * n);
  fill_covariance(a.data(), n);
  const int64_t shape[] = {n, n};
  rondo_tensor here;
  rondo_tensor_wrap(&here, factor.data(), RONDO_F64, 2, shape);

  TiledCholesky roomy(n, tile);
  TiledCholesky cramped(n, tile, bytes / 2);
  const rondo_tensor there = roomy.allocate(n, n);
  WholePotrf potrf(roomy, there);

  // A copy from pageable memory may return before its last bytes have arrived.
  const auto copy = [&](void* to, const void* from) {
    must(cu().cuMemcpy(gpu::address(to), gpu::address(from), bytes));
    must(cu().cuStreamSynchronize(nullptr));
  };
  const auto reset_there = [&] { copy(there.data, a.data()); };
  const auto reset_here = [&] { std::copy(a.begin(), a.end(), factor.begin()); };
  const auto check_here = [&] {
    expect(cholesky_residual_is_small(cholesky_estimate_residual(a.data(), factor.data(), n), n),
           "the factor is WRONG");
  };
  const auto check_there = [&] {
    copy(factor.data(), there.data);
    check_here();
  };
  const auto check_potrf = [&] { potrf.check(); };

  auto times = race({{[&] { roomy.run(there, tile); }, reset_there, check_there},
                     {[&] { potrf.run(); }, reset_there, check_potrf}},
                    kRounds);
  print_speed("Cholesky, resident / potrf", times[0], times[1], 0.9);

  const auto copy_potrf_copy = [&] {
    copy(there.data, factor.data());
    potrf.run();
    copy(factor.data(), there.data);
  };
  const std::vector<Contestant> from_host = {
      {[&] { roomy.run(here, tile); }, reset_here, check_here},
      {[&] { cramped.run(here, tile); }, reset_here, check_here},
      {copy_potrf_copy, reset_here, check_potrf}};
  times = race(from_host, kRounds);
  print_speed("from pageable memory / copy, potrf, copy", times[0], times[2], 1.2);
  print_speed("  with room for half the matrix", times[1], times[2], 0.5);

  must(cu().cuMemHostRegister(factor.data(), bytes, gpu::kPortable));
  times = race(from_host, kRounds);
  must(cu().cuMemHostUnregister(factor.data()));
  print_speed("from pinned memory / copy, potrf, copy", times[0], times[2], 1.2);
  print_speed("  with room for half the matrix", times[1], times[2], 0.5);
}

}  // namespace

int main(int argc, char** argv) try {
  check_usage(argc, argv, 3, "rondo_bench_cuda [ORDER=32768 [TILE=2048 [TASKS=8192]]]");
  const int64_t n = count_argument(argc, argv, 1, "ORDER", 32768, 46000);
  const int64_t tile = count_argument(argc, argv, 2, "TILE", 2048, 20000);
  const int64_t tasks = count_argument(argc, argv, 3, "TASKS", 8192, 1000000);
  setvbuf(stdout, nullptr, _IOLBF, 0);
  rondo_device_info device = {.struct_size = sizeof device};
  rondo_error error;
  exit_on_error(rondo_device_describe(0, &device, &error), &error);
  printf("%s; chains of %lld tasks; FP64 Cholesky of order %lld in tiles of %lld\n", device.name,
         static_cast<long long>(tasks), static_cast<long long>(n), static_cast<long long>(tile));
  printf("%-44s %12s %12s\n", "", "Rondo", "by hand");
  const gpu::On on(0);
  time_launches(tasks);
  time_cholesky(n, tile);
  puts("Every factor was right.");
} catch (const std::exception& failure) {
  fprintf(stderr, "%s\n", failure.what());
  return 1;
}
