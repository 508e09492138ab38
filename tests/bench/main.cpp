#include <algorithm>
#include <cstdio>
#include <exception>
#include <string_view>
#include <vector>

#include "benchmarks.h"
#include "measure.h"

namespace {

struct Benchmark {
  const char* name;
  void (*run)();
};

constexpr Benchmark kBenchmarks[] = {
    {"views", bench::views},
    {"latency", bench::latency},
    {"scale", bench::scale},
    {"scale_fresh", bench::scale_fresh},
    {"columns", bench::columns},
    {"growing_reads", bench::growing_reads},
    {"cliffs", bench::cliffs},
    {"callers", bench::callers},
    {"kernels", bench::kernels},
    {"cholesky", bench::cholesky},
    {"record", bench::record},
    {"record_scale", bench::record_scale},
    {"slowdown", bench::slowdown},
    {"ffi", bench::ffi},
    {"diagnostics", bench::diagnostics},
};

}  // namespace

int main(int argc, char** argv) try {
  std::vector<Benchmark> chosen;
  for (int i = 1; i < argc; ++i) {
    const auto* found = std::find_if(std::begin(kBenchmarks), std::end(kBenchmarks),
                                     [&](auto& b) { return std::string_view(argv[i]) == b.name; });
    if (found == std::end(kBenchmarks)) {
      std::fprintf(stderr, "there is no benchmark '%s'; NAME is one of:\n", argv[i]);
      for (const Benchmark& known : kBenchmarks) std::fprintf(stderr, "  %s\n", known.name);
      return 2;
    }
    chosen.push_back(*found);
  }
  if (chosen.empty()) chosen.assign(std::begin(kBenchmarks), std::end(kBenchmarks));

  for (const Benchmark& benchmark : chosen) {
    std::printf("%s\n", benchmark.name);
    benchmark.run();
    std::fflush(stdout);
  }
  return bench::missed_a_target() ? 3 : 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "failed: %s\n", failure.what());
  return 1;
}
