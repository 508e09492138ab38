// What the programs share. Each is run as `PROGRAM MODE [SIZE...]`, where MODE is `serial`, a peer
// such as `omp`, or `rondo` with or without a variant. It checks its result, and prints its time.
//
// OMP_NUM_THREADS gives every runtime its threads. With NAP set, kernels also sleep for a modelled
// cost, which shows the schedule of a larger machine on a small one.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <rondo/rondo.hpp>
#include <string_view>
#include <thread>

namespace program {

class CommandLine {
 public:
  // Exits unless the mode is one of `modes`. `sizes` names the sizes, for the usage line.
  CommandLine(int argc, char** argv, std::initializer_list<std::string_view> modes,
              const char* sizes)
      : argc_(argc), argv_(argv) {
    if (argc > 1 && std::find(modes.begin(), modes.end(), mode()) != modes.end()) return;
    std::fprintf(stderr, "usage: %s MODE [%s]\nMODE is one of:", argv[0], sizes);
    for (const std::string_view known : modes)
      std::fprintf(stderr, " %.*s", static_cast<int>(known.size()), known.data());
    std::fputc('\n', stderr);
    std::exit(2);
  }

  [[nodiscard]] std::string_view mode() const { return argv_[1]; }

  // The size at `index`, from 0. Exits unless it is positive.
  [[nodiscard]] int size(int index, int absent) const {
    if (index + 2 >= argc_) return absent;
    const auto value = static_cast<int>(std::strtol(argv_[index + 2], nullptr, 10));
    if (value > 0) return value;
    std::fprintf(stderr, "'%s' is not a positive size\n", argv_[index + 2]);
    std::exit(2);
  }

 private:
  int argc_;
  char** argv_;
};

// 0 stands for every processor.
inline uint32_t thread_count() {
  const char* text = std::getenv("OMP_NUM_THREADS");
  return text == nullptr ? 0 : static_cast<uint32_t>(std::strtoul(text, nullptr, 10));
}

inline rondo::WorkerOptions worker_options() {
  rondo::WorkerOptions options;
  options.core_count = thread_count();
  return options;
}

inline void nap(int64_t microseconds) {
  static const bool naps = std::getenv("NAP") != nullptr;
  if (naps) std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
}

template <class Work>
double milliseconds_of(Work work) {
  const auto began = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began)
      .count();
}

// Returns the program's exit status.
inline int report(double milliseconds, bool is_right) {
  if (is_right) {
    std::printf("%.3f ms\n", milliseconds);
  } else {
    std::fputs("the result is wrong\n", stderr);
  }
  return is_right ? 0 : 1;
}

}  // namespace program
