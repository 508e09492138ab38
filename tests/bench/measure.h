// Taking samples in turn, and printing them beside their targets.
#pragma once

#include <functional>
#include <vector>

namespace bench {

struct Sample {
  double ns = 0;
  double bytes = 0;
};

using Case = std::function<Sample()>;

// Throws `message` unless `condition` holds.
void require(bool condition, const char* message);

double now_ns();

// Runs the cases in turn, so that a drifting machine treats them alike, and returns each one's
// medians. It repeats `most_rounds` times, or fewer where another round would pass the budget.
std::vector<Sample> medians(const std::vector<Case>& cases, int most_rounds,
                            double budget_seconds = 6);

// Takes the sample in a forked process, whose memory no earlier case has touched.
Sample in_fresh_process(const Case& take);

// The most that this process has had resident.
double peak_resident_bytes();

void print_figure(const char* label, double value, const char* unit);
void print_at_most(const char* label, double ratio, double target);
void print_at_least(const char* label, double ratio, double target);
bool missed_a_target();

}  // namespace bench
