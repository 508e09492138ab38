// Right-looking LU with partial pivoting, in place on one column-major array. The time is that of
// the best repetition.
#include <cblas.h>
#include <lapacke.h>

#include <cmath>
#include <random>
#include <vector>

#include "program.h"

namespace {

using rondo::Call;
using rondo::Kernel;
using rondo::Tensor;

int order, tile;
double* matrix;
int* pivots;

double* at(int row, int column) { return matrix + row + static_cast<size_t>(column) * order; }

int factor_panel(int k) {
  const int info =
      LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, order - k, tile, at(k, k), order, pivots + k);
  for (int i = k; i < k + tile; ++i) pivots[i] += k;
  return info;
}

void swap_rows(int k, int j) {
  for (int i = k; i < k + tile; ++i) {
    if (pivots[i] - 1 == i) continue;
    for (int column = j; column < j + tile; ++column)
      std::swap(*at(i, column), *at(pivots[i] - 1, column));
  }
}

void swap_and_solve(int k, int j) {
  swap_rows(k, j);
  cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, tile, tile, 1,
              at(k, k), order, at(k, j), order);
}

void update(int k, int i, int j) {
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, tile, tile, tile, -1, at(i, k), order,
              at(k, j), order, 1, at(i, j), order);
}

void factor_serially() {
  for (int k = 0; k < order; k += tile) {
    factor_panel(k);
    for (int j = k + tile; j < order; j += tile) {
      swap_and_solve(k, j);
      for (int i = k + tile; i < order; i += tile) update(k, i, j);
    }
    for (int j = 0; j < k; j += tile) swap_rows(k, j);
  }
}

// OpenMP knows a tile by its first element, so a task on a column names each tile in it.
void factor_with_openmp() {
  // clang-format off
#pragma omp parallel
#pragma omp single
  for (int k = 0; k < order; k += tile) {
#pragma omp task depend(iterator(i = k:order:tile), inout: *at(i, k)) depend(out: pivots[k])
    factor_panel(k);
    for (int j = k + tile; j < order; j += tile) {
#pragma omp task depend(in: *at(k, k), pivots[k]) \
                 depend(iterator(i = k:order:tile), inout: *at(i, j))
      swap_and_solve(k, j);
      for (int i = k + tile; i < order; i += tile) {
#pragma omp task depend(in: *at(i, k), *at(k, j)) depend(inout: *at(i, j))
        update(k, i, j);
      }
    }
    for (int j = 0; j < k; j += tile) {
#pragma omp task depend(in: pivots[k]) depend(iterator(i = k:order:tile), inout: *at(i, j))
      swap_rows(k, j);
    }
  }
  // clang-format on
}

rondo::Program lu_program() {
  rondo::Program lu("lu");
  const auto index = [](Call& call, int position) { return call.scalar<int>(position); };
  const Kernel panel = lu.kernel("panel", [=](Call& c) { return factor_panel(index(c, 0)); });
  const Kernel solve =
      lu.kernel("trsm", [=](Call& c) { swap_and_solve(index(c, 0), index(c, 1)); });
  const Kernel gemm =
      lu.kernel("gemm", [=](Call& c) { update(index(c, 0), index(c, 1), index(c, 2)); });
  const Kernel swap = lu.kernel("swap", [=](Call& c) { swap_rows(index(c, 0), index(c, 1)); });
  lu.orchestration([=](rondo::Orch& orch, const rondo::Args& args) {
    const auto box = [all = args.tensor(0).transpose()](int row, int column, int rows) {
      return all.view({row, column}, {rows, tile});
    };
    for (int k = 0; k < order; k += tile) {
      const Tensor chosen = args.tensor(1).slice(0, k, k + tile);
      orch.submit(panel, {inout(box(k, k, order - k)), out(chosen), k});
      for (int j = k + tile; j < order; j += tile) {
        orch.submit(solve, {in(box(k, k, tile)), in(chosen), inout(box(k, j, order - k)), k, j});
        for (int i = k + tile; i < order; i += tile) {
          orch.submit(gemm,
                      {in(box(i, k, tile)), in(box(k, j, tile)), inout(box(i, j, tile)), k, i, j});
        }
      }
      for (int j = 0; j < k; j += tile)
        orch.submit(swap, {in(chosen), inout(box(k, j, order - k)), k, j});
    }
  });
  return lu;
}

}  // namespace

int main(int argc, char** argv) try {
  const program::CommandLine line(argc, argv, {"serial", "omp", "rondo", "rondo-replay"},
                                  "ORDER TILE REPETITIONS");
  tile = line.size(1, 96);
  order = (line.size(0, 1536) + tile - 1) / tile * tile;
  std::vector<double> input(static_cast<size_t>(order) * order);
  std::mt19937 random(1);
  for (double& element : input) element = std::ldexp(static_cast<double>(random()), -32) - 0.5;

  std::vector<double> expected = input, factors = input;
  std::vector<int> expected_pivots(order), found_pivots(order);
  matrix = expected.data();
  pivots = expected_pivots.data();
  factor_serially();
  matrix = factors.data();
  pivots = found_pivots.data();

  rondo::Worker worker(program::worker_options());
  rondo::Program lu = lu_program();
  if (line.mode() == "rondo-replay") lu.static_graph();
  const rondo::Callable callable = worker.bind(lu);
  const auto factor = [&] {
    if (line.mode() == "serial") return factor_serially();
    if (line.mode() == "omp") return factor_with_openmp();
    callable.run({inout(Tensor(factors, {order, order})), out(Tensor(found_pivots))});
  };
  double best = HUGE_VAL;
  for (int left = line.size(2, 3); left != 0; --left) {
    std::copy(input.begin(), input.end(), matrix);
    best = std::min(best, program::milliseconds_of(factor));
  }
  return program::report(best, factors == expected && found_pivots == expected_pivots);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
