// OpenMP tasks with `depend` clauses. GCC builds it for GNU's library, and Clang for LLVM's.
#include "driver.h"

namespace {

using namespace peers;

#ifdef __clang__
constexpr const char* kLibrary = "libomp";
#else
constexpr const char* kLibrary = "libgomp";
#endif

// OpenMP orders `out` and `inout` alike, so only the number of inputs matters.
void submit_to_openmp(Task task) {
#define CELL(index) cells[task.accesses[index].cell]
  // NOLINTBEGIN(bugprone-branch-clone): the branches differ in their clauses.
  switch (task.access_count) {
    case 1:
#pragma omp task firstprivate(task) depend(inout : CELL(0))
      kernel(task);
      break;
    case 2:
#pragma omp task firstprivate(task) depend(in : CELL(0)) depend(inout : CELL(1))
      kernel(task);
      break;
    case 3:
#pragma omp task firstprivate(task) depend(in : CELL(0), CELL(1)) depend(inout : CELL(2))
      kernel(task);
      break;
    default:
#pragma omp task firstprivate(task) depend(in : CELL(0), CELL(1), CELL(2)) depend(inout : CELL(3))
      kernel(task);
  }
    // NOLINTEND(bugprone-branch-clone)
#undef CELL
}

}  // namespace

int main(int argc, char** argv) {
  const Driver driver(argc, argv);
#pragma omp parallel num_threads(driver.thread_count())
#pragma omp master
  driver.measure(kLibrary, [&] {
    driver.for_each_task([](const Task& task) { submit_to_openmp(task); });
#pragma omp taskwait
  });
}
