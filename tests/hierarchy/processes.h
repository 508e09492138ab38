// A host's children as the operating system shows them.
#pragma once

#include <filesystem>
#include <fstream>

#include "hierarchy/family.h"

namespace harness {

namespace fs = std::filesystem;

inline std::string first_line(const fs::path& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

inline fs::path folder_of(int64_t pid) { return fs::path("/proc") / std::to_string(pid); }
inline bool is_reaped(int64_t pid) { return !fs::exists(folder_of(pid)); }

// An orphan's zombie is for whoever has adopted it.
inline bool has_ended(int64_t pid) {
  const std::string status = first_line(folder_of(pid) / "stat");
  return status.empty() || status.find(") Z") != std::string::npos;
}

inline void check_shares_and_defaults(uint32_t flags) {
  unsetenv("OMP_NUM_THREADS");
  setenv("OPENBLAS_NUM_THREADS", "3", 1);
  Family host(2, flags);
  const ChildFacts first = host.facts_of(0), second = host.facts_of(1);
  CHECK((first.omp_threads == 1 && first.blas_threads == 3));
  CHECK(std::getenv("OMP_NUM_THREADS") == nullptr);
  const int64_t both = first.processors | second.processors;
  CHECK(((first.processors & second.processors) == 0 || (both & (both - 1)) == 0));
}

}  // namespace harness
