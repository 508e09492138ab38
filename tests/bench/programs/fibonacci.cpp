// Recursive Fibonacci with no cut-off, which measures nothing but the cost of making a task and
// waiting for it. Each runtime makes a task of one call, and makes the other call itself.
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include "program.h"

namespace {

int64_t by_iteration(int n) {
  int64_t value = 0;
  for (int64_t next = 1; n > 0; --n) value = std::exchange(next, next + value);
  return value;
}

// NOLINTBEGIN(misc-no-recursion)
int64_t serially(int n) { return n < 2 ? n : serially(n - 1) + serially(n - 2); }

int64_t with_tbb(int n) {
  if (n < 2) return n;
  int64_t first = 0;
  tbb::task_group group;
  group.run([&] { first = with_tbb(n - 1); });
  const int64_t second = with_tbb(n - 2);
  group.wait();
  return first + second;
}

int64_t with_openmp(int n) {
  if (n < 2) return n;
  int64_t first = 0;
#pragma omp task shared(first)
  first = with_openmp(n - 1);
  const int64_t second = with_openmp(n - 2);
#pragma omp taskwait
  return first + second;
}

int64_t with_rondo(rondo::Orch& orch, rondo::Kernel kernel, int n) {
  if (n < 2) return n;
  int64_t first = 0;
  const rondo::Tensor view(&first, {1});
  orch.submit(kernel, {out(view), n - 1});
  const int64_t second = with_rondo(orch, kernel, n - 2);
  orch.wait(view);
  return first + second;
}
// NOLINTEND(misc-no-recursion)

}  // namespace

int main(int argc, char** argv) try {
  const program::CommandLine line(argc, argv, {"serial", "omp", "tbb", "rondo"}, "N");
  const int n = std::min(line.size(0, 32), 90);
  int64_t result = 0;

  rondo::Worker worker(program::worker_options());
  rondo::Program fibonacci("fibonacci");
  const rondo::Kernel kernel = fibonacci.kernel("fibonacci", [](rondo::Call& call) {
    int64_t& value = *call.tensor(0).data<int64_t>();
    value = call.scalar<int>(0);
    if (value < 2) return;
    rondo::Orch orch = call.orch();
    value = with_rondo(orch, call.kernel(), static_cast<int>(value));
  });
  fibonacci.orchestration([&](rondo::Orch& orch, const rondo::Args& /*args*/) {
    orch.submit(kernel, {out(rondo::Tensor(&result, {1})), n});
  });

  const double milliseconds = program::milliseconds_of([&] {
    if (line.mode() == "serial") {
      result = serially(n);
    } else if (line.mode() == "tbb") {
      tbb::task_arena(static_cast<int>(worker.core_count())).execute([&] { result = with_tbb(n); });
    } else if (line.mode() == "rondo") {
      worker.bind(fibonacci).run();
    } else {
#pragma omp parallel
#pragma omp single
      result = with_openmp(n);
    }
  });
  return program::report(milliseconds, result == by_iteration(n));
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
