#include "measure.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "support/example.h"

namespace bench {
namespace {

bool missed = false;

double median(std::vector<Sample> samples, double Sample::*field) {
  std::sort(samples.begin(), samples.end(), [&](auto& a, auto& b) { return a.*field < b.*field; });
  return (samples[(samples.size() - 1) / 2].*field + samples[samples.size() / 2].*field) / 2;
}

void print_ratio(const char* label, double ratio, const char* bound, double target, bool met) {
  missed |= !met;
  std::printf("  %-44s %10.2fx  target %s %.2fx: %s\n", label, ratio, bound, target,
              met ? "met" : "MISSED");
}

}  // namespace

void require(bool condition, const char* message) {
  if (!condition) throw std::runtime_error(message);
}

double now_ns() { return 1e9 * now_seconds(); }

std::vector<Sample> medians(const std::vector<Case>& cases, int most_rounds,
                            double budget_seconds) {
  std::vector<std::vector<Sample>> samples(cases.size());
  const double start = now_seconds();
  int rounds = 0;
  do {
    for (size_t i = 0; i < cases.size(); ++i) samples[i].push_back(cases[i]());
    ++rounds;
  } while (rounds < most_rounds &&
           (now_seconds() - start) / rounds * (rounds + 1) < budget_seconds);
  std::printf("  (medians of %d)\n", rounds);

  std::vector<Sample> result;
  result.reserve(samples.size());
  for (const auto& taken : samples) {
    result.push_back({median(taken, &Sample::ns), median(taken, &Sample::bytes)});
  }
  return result;
}

Sample in_fresh_process(const Case& take) {
  int ends[2];
  require(pipe(ends) == 0, "cannot make a pipe");
  std::fflush(stdout);
  const pid_t child = fork();
  require(child >= 0, "cannot fork");
  Sample sample;
  if (child == 0) {
    try {
      sample = take();
      _exit(write(ends[1], &sample, sizeof sample) == sizeof sample ? 0 : 1);
    } catch (const std::exception& failure) {
      std::fprintf(stderr, "%s\n", failure.what());
      _exit(1);
    }
  }
  close(ends[1]);
  const bool complete = read(ends[0], &sample, sizeof sample) == sizeof sample;
  close(ends[0]);
  waitpid(child, nullptr, 0);
  require(complete, "the measuring process gave no result");
  return sample;
}

double peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * static_cast<double>(usage.ru_maxrss);
}

void print_figure(const char* label, double value, const char* unit) {
  std::printf("  %-44s %10.2f %s\n", label, value, unit);
}

void print_at_most(const char* label, double ratio, double target) {
  print_ratio(label, ratio, "<=", target, ratio <= target);
}

void print_at_least(const char* label, double ratio, double target) {
  print_ratio(label, ratio, ">=", target, ratio >= target);
}

bool missed_a_target() { return missed; }

}  // namespace bench
