// Dot products in blocks, each of which the program waits for. `rondo` reduces the blocks, and
// `rondo-partial` gives each a partial sum and adds those in a last task.
#include <numeric>
#include <vector>

#include "program.h"

namespace {

using rondo::Call;
using rondo::Tensor;

int length, block_length, products;
std::vector<double> x, y;

int block_count() { return (length + block_length - 1) / block_length; }
int start_of(int block) { return std::min(block * block_length, length); }

// Kept apart, so that every mode runs the same instructions.
[[gnu::noinline]] double dot_of(int block) {
  return std::inner_product(x.begin() + start_of(block), x.begin() + start_of(block + 1),
                            y.begin() + start_of(block), 0.0);
}

double sum_serially() {
  double total = 0;
  for (int product = 0; product < products; ++product) {
    for (int block = 0; block < block_count(); ++block) total += dot_of(block);
  }
  return total;
}

double sum_with_openmp() {
  double total = 0;
#pragma omp parallel
#pragma omp single
  for (int product = 0; product < products; ++product) {
#pragma omp taskloop grainsize(1) reduction(+ : total)
    for (int block = 0; block < block_count(); ++block) total += dot_of(block);
  }
  return total;
}

double sum_with_rondo(rondo::Worker& worker, bool reduces) {
  double total = 0;
  std::vector<double> partial_sums(block_count());
  rondo::Program dots("dots");
  const rondo::Kernel dot = dots.kernel(
      "dot", [](Call& call) { *call.tensor(2).data<double>() = dot_of(call.scalar<int>(0)); });
  const rondo::Kernel add = dots.kernel("add", [&](Call& /*call*/) {
    total = std::accumulate(partial_sums.begin(), partial_sums.end(), total);
  });

  const Tensor xs(x), ys(y), parts(partial_sums), sum(&total, {1});
  dots.orchestration([&](rondo::Orch& orch, const rondo::Args& /*args*/) {
    for (int product = 0; product < products; ++product) {
      for (int block = 0; block < block_count(); ++block) {
        const int begin = start_of(block), end = start_of(block + 1);
        orch.submit(dot, {in(xs.slice(0, begin, end)), in(ys.slice(0, begin, end)),
                          reduces ? into_sum(sum) : out(parts.slice(0, block, block + 1)), block});
      }
      if (!reduces) orch.submit(add, {in(parts), inout(sum)});
      orch.wait(sum);
    }
  });
  worker.bind(dots).run();
  return total;
}

}  // namespace

int main(int argc, char** argv) try {
  const program::CommandLine line(argc, argv, {"serial", "omp", "rondo", "rondo-partial"},
                                  "LENGTH BLOCK_LENGTH PRODUCTS");
  length = line.size(0, 1 << 20);
  block_length = line.size(1, 1 << 13);
  products = line.size(2, 200);
  // Small whole numbers add exactly, so OpenMP's order gives the same bits too.
  for (int index = 0; index < length; ++index) {
    x.push_back(index % 7);
    y.push_back(index % 5 - 2);
  }
  const double expected = sum_serially();

  rondo::Worker worker(program::worker_options());
  double total = 0;
  const double milliseconds = program::milliseconds_of([&] {
    total = line.mode() == "serial" ? sum_serially()
            : line.mode() == "omp"  ? sum_with_openmp()
                                    : sum_with_rondo(worker, line.mode() == "rondo");
  });
  return program::report(milliseconds, total == expected);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
