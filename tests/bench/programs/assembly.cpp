// Finite-element assembly of a load vector by strips, where neighbours add to one shared row of
// nodes. `rondo` lets the strips commute, `rondo-sum` reduces them, and `rondo-colour` orders them
// by hand: the even ones, then the odd.
#include <vector>

#include "program.h"

namespace {

int strips, rows, width;
std::vector<double> load;

// Quarters add exactly, so every order gives the same bits.
void assemble(int strip, double* nodes) {
  program::nap(4000);
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j + 1 < width; ++j) {
      for (const int corner : {0, 1, width, width + 1})
        nodes[i * width + j + corner] += (strip * rows + i + j) % 7 * 0.25;
    }
  }
}

double* first_node(int strip) { return &load[static_cast<size_t>(strip) * rows * width]; }

void assemble_serially() {
  for (int strip = 0; strip < strips; ++strip) assemble(strip, first_node(strip));
}

void assemble_with_openmp() {
#pragma omp parallel
#pragma omp single
  for (int strip = 0; strip < strips; ++strip) {
#pragma omp task depend(mutexinoutset : *first_node(strip), *first_node(strip + 1))
    assemble(strip, first_node(strip));
  }
}

void assemble_with_rondo(rondo::Worker& worker, uint32_t access, int colours) {
  rondo::Program assembly("assembly");
  const rondo::Kernel kernel = assembly.kernel("strip", [](rondo::Call& call) {
    assemble(call.scalar<int>(0), call.tensor(0).data<double>());
  });
  const rondo::Tensor nodes(load, {int64_t{strips} * rows + 1, width});
  assembly.orchestration([&](rondo::Orch& orch, const rondo::Args& /*args*/) {
    for (int colour = 0; colour < colours; ++colour) {
      for (int64_t strip = colour; strip < strips; strip += colours) {
        const rondo::Tensor own = nodes.slice(0, strip * rows, (strip + 1) * rows + 1);
        orch.submit(kernel, {rondo::Arg(own, access), strip});
      }
    }
  });
  worker.bind(assembly).run();
}

}  // namespace

int main(int argc, char** argv) try {
  const program::CommandLine line(
      argc, argv, {"serial", "omp", "rondo", "rondo-sum", "rondo-colour"}, "STRIPS ROWS WIDTH");
  strips = line.size(0, 128);
  rows = line.size(1, 4);
  width = line.size(2, 256);
  load.assign((static_cast<size_t>(strips) * rows + 1) * width, 0);
  assemble_serially();
  const std::vector<double> expected = load;
  load.assign(load.size(), 0);

  rondo::Worker worker(program::worker_options());
  const double milliseconds = program::milliseconds_of([&] {
    if (line.mode() == "serial") return assemble_serially();
    if (line.mode() == "omp") return assemble_with_openmp();
    if (line.mode() == "rondo-colour") return assemble_with_rondo(worker, RONDO_INOUT, 2);
    assemble_with_rondo(worker, line.mode() == "rondo" ? RONDO_COMMUTE : RONDO_INTO_SUM, 1);
  });
  return program::report(milliseconds, load == expected);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
