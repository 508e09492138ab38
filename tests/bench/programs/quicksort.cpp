// Quicksort, whose recursion depends on the data. Each runtime makes a task of the lower part, and
// goes on with the upper one itself.
#include <random>
#include <vector>

#include "program.h"

namespace {

int64_t cutoff;

void sort_leaf(int* first, int64_t count) {
  program::nap(8 * count);
  std::sort(first, first + count);
}

// Returns how many values are now in the lower part. Neither part is empty.
int64_t partition(int* values, int64_t count) {
  program::nap(count);
  const int pivot = values[(count - 1) / 2];
  for (int64_t low = 0, high = count - 1;; ++low, --high) {
    while (values[low] < pivot) ++low;
    while (values[high] > pivot) --high;
    if (low >= high) return high + 1;
    std::swap(values[low], values[high]);
  }
}

template <class SortLower>
void sort_by_parts(int* first, int64_t count, SortLower sort_lower) {
  while (count > cutoff) {
    const int64_t lower = partition(first, count);
    sort_lower(first, lower);
    first += lower;
    count -= lower;
  }
  sort_leaf(first, count);
}

void sort_serially(int* first, int64_t count) { sort_by_parts(first, count, sort_serially); }

void sort_in_openmp_task(int* first, int64_t count) {
#pragma omp task
  sort_by_parts(first, count, sort_in_openmp_task);
}

void sort_with_rondo(rondo::Worker& worker, std::vector<int>& values) {
  rondo::Program quicksort("quicksort");
  const rondo::Kernel sort = quicksort.kernel("sort", [](rondo::Call& call) {
    const rondo::Tensor& all = call.tensor(0);
    sort_by_parts(all.data<int>(), all.size(), [&](int* first, int64_t count) {
      call.orch().submit(call.kernel(), {inout(rondo::Tensor(first, {count}))});
    });
  });
  quicksort.orchestration([&](rondo::Orch& orch, const rondo::Args& /*args*/) {
    orch.submit(sort, {inout(rondo::Tensor(values))});
  });
  worker.bind(quicksort).run();
}

}  // namespace

int main(int argc, char** argv) try {
  const program::CommandLine line(argc, argv, {"serial", "omp", "rondo"}, "COUNT CUTOFF");
  const int count = line.size(0, 3000000);
  cutoff = line.size(1, 2000);
  std::vector<int> values(count);
  std::ranges::generate(values,
                        std::minstd_rand(1));  // NOLINT(cert-msc51-cpp): the same each time.
  std::vector<int> expected = values;
  std::ranges::sort(expected);

  rondo::Worker worker(program::worker_options());
  const double milliseconds = program::milliseconds_of([&] {
    if (line.mode() == "serial") return sort_serially(values.data(), count);
    if (line.mode() == "rondo") return sort_with_rondo(worker, values);
#pragma omp parallel
#pragma omp single
    sort_in_openmp_task(values.data(), count);
  });
  return program::report(milliseconds, values == expected);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
