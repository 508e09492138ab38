// Conjugate gradients on the Laplacian of a square grid, in compressed rows, with a test for
// convergence in each iteration. `rondo` waits for that inside one run, and `rondo-replay` makes
// each iteration a run.
#include <vector>

#include "program.h"

namespace {

using rondo::Call;
using rondo::Kernel;
using rondo::Tensor;

constexpr double kTolerance = 1e-12;
enum Scalar { kResidual, kAlpha, kBeta, kScalarCount };

int side, unknowns, blocks;
std::vector<int> row_starts, columns;
std::vector<double> values, x, r, p, q, partial_sums;
double scalars[kScalarCount];

int start_of(int block) { return static_cast<int>(int64_t{unknowns} * block / blocks); }

void make_laplacian() {
  row_starts = {0};
  for (int i = 0; i < unknowns; ++i) {
    const int left = i % side != 0 ? i - 1 : -1;
    const int right = (i + 1) % side != 0 ? i + 1 : -1;
    for (const int j : {i - side, left, i, right, i + side}) {
      if (j < 0 || j >= unknowns) continue;
      columns.push_back(j);
      values.push_back(j == i ? 4 : -1);
    }
    row_starts.push_back(static_cast<int>(columns.size()));
  }
}

void reset() {
  x.assign(unknowns, 0);
  r.assign(unknowns, 1);
  p = r;
  q = x;
  partial_sums.assign(blocks, 0);
  scalars[kResidual] = unknowns;
}

bool has_converged() { return scalars[kResidual] <= kTolerance; }

void multiply(int block) {
  double dot = 0;
  for (int i = start_of(block), end = start_of(block + 1); i < end; ++i) {
    double sum = 0;
    for (int k = row_starts[i]; k < row_starts[i + 1]; ++k) sum += values[k] * p[columns[k]];
    q[i] = sum;
    dot += sum * p[i];
  }
  partial_sums[block] = dot;
}

void advance(int block) {
  const double alpha = scalars[kAlpha];
  double dot = 0;
  for (int i = start_of(block), end = start_of(block + 1); i < end; ++i) {
    x[i] += alpha * p[i];
    r[i] -= alpha * q[i];
    dot += r[i] * r[i];
  }
  partial_sums[block] = dot;
}

void turn(int block) {
  const double beta = scalars[kBeta];
  for (int i = start_of(block), end = start_of(block + 1); i < end; ++i) p[i] = r[i] + beta * p[i];
}

double total() {
  double sum = 0;
  for (const double part : partial_sums) sum += part;
  return sum;
}

void find_alpha() { scalars[kAlpha] = scalars[kResidual] / total(); }

void find_beta() {
  const double residual = total();
  scalars[kBeta] = residual / scalars[kResidual];
  scalars[kResidual] = residual;
}

void solve_serially() {
  while (!has_converged()) {
    for (int block = 0; block < blocks; ++block) multiply(block);
    find_alpha();
    for (int block = 0; block < blocks; ++block) advance(block);
    find_beta();
    for (int block = 0; block < blocks; ++block) turn(block);
  }
}

void solve_with_openmp_tasks() {
#pragma omp parallel
#pragma omp single
  while (!has_converged()) {
#pragma omp taskloop grainsize(1)
    for (int block = 0; block < blocks; ++block) multiply(block);
    find_alpha();
#pragma omp taskloop grainsize(1)
    for (int block = 0; block < blocks; ++block) advance(block);
    find_beta();
#pragma omp taskloop grainsize(1)
    for (int block = 0; block < blocks; ++block) turn(block);
  }
}

void solve_with_openmp_loops() {
#pragma omp parallel
  while (!has_converged()) {
#pragma omp for
    for (int block = 0; block < blocks; ++block) multiply(block);
#pragma omp single
    find_alpha();
#pragma omp for
    for (int block = 0; block < blocks; ++block) advance(block);
#pragma omp single
    find_beta();
#pragma omp for
    for (int block = 0; block < blocks; ++block) turn(block);
  }
}

void solve_with_rondo(rondo::Worker& worker, bool replays) {
  rondo::Program cg("cg");
  const auto on_block = [&](const char* name, void (*work)(int)) {
    return cg.kernel(name, [work](Call& call) { work(call.scalar<int>(0)); });
  };
  const Kernel spmv = on_block("spmv", multiply), axpy = on_block("axpy", advance),
               xpby = on_block("xpby", turn);
  const Kernel alpha = cg.kernel("alpha", [](Call& /*call*/) { find_alpha(); });
  const Kernel beta = cg.kernel("beta", [](Call& /*call*/) { find_beta(); });

  const Tensor xs(x), rs(r), ps(p), qs(q), sums(partial_sums), shared(scalars, {kScalarCount});
  const auto part = [](const Tensor& all, int b) {
    return all.slice(0, start_of(b), start_of(b + 1));
  };
  const auto with_halo = [](const Tensor& all, int b) {
    return all.slice(0, std::max(0, start_of(b) - side),
                     std::min(unknowns, start_of(b + 1) + side));
  };
  const auto iterate = [&](rondo::Orch& orch) {
    for (int b = 0; b < blocks; ++b)
      orch.submit(spmv, {in(with_halo(ps, b)), out(part(qs, b)), out(sums.slice(0, b, b + 1)), b});
    orch.submit(alpha, {in(sums), inout(shared)});
    for (int b = 0; b < blocks; ++b) {
      orch.submit(axpy, {in(shared), in(part(ps, b)), in(part(qs, b)), inout(part(xs, b)),
                         inout(part(rs, b)), out(sums.slice(0, b, b + 1)), b});
    }
    orch.submit(beta, {in(sums), inout(shared)});
    for (int b = 0; b < blocks; ++b)
      orch.submit(xpby, {in(shared), in(part(rs, b)), inout(part(ps, b)), b});
  };

  if (replays) {
    cg.static_graph().orchestration(
        [&](rondo::Orch& orch, const rondo::Args& /*args*/) { iterate(orch); });
    const rondo::Callable iteration = worker.bind(cg);
    while (!has_converged()) iteration.run();
    return;
  }
  cg.orchestration([&](rondo::Orch& orch, const rondo::Args& /*args*/) {
    for (; !has_converged(); orch.wait(shared)) iterate(orch);
  });
  worker.bind(cg).run();
}

}  // namespace

int main(int argc, char** argv) try {
  const program::CommandLine line(argc, argv, {"serial", "omp", "omp-for", "rondo", "rondo-replay"},
                                  "SIDE BLOCKS");
  side = line.size(0, 256);
  blocks = line.size(1, 16);
  unknowns = side * side;
  make_laplacian();
  reset();
  solve_serially();
  const std::vector<double> expected = x;
  reset();

  rondo::Worker worker(program::worker_options());
  const double milliseconds = program::milliseconds_of([&] {
    if (line.mode() == "serial") return solve_serially();
    if (line.mode() == "omp") return solve_with_openmp_tasks();
    if (line.mode() == "omp-for") return solve_with_openmp_loops();
    solve_with_rondo(worker, line.mode() == "rondo-replay");
  });
  return program::report(milliseconds, x == expected);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
