#include "cli/run_analysis.h"

#include <algorithm>
#include <map>

namespace rondo::cli {
namespace {

// A shorter gap between two blocks is the cost of dispatch, which no ring size changes.
constexpr uint64_t kShortestIdleNs = 1000;

// A ring is blamed if a larger one could save this share of the run.
constexpr double kRingShare = 0.2;

uint64_t length_of(const Task& task) { return task.ran ? task.length_ns() : 0; }

// What `taken`, in order of start, leaves of the time from 0 to `end_ns`.
template <class Intervals>
std::vector<Interval> gaps_in(const Intervals& taken, uint64_t end_ns) {
  std::vector<Interval> gaps;
  uint64_t reach = 0;
  for (const Interval& interval : taken) {
    if (interval.start_ns >= end_ns) break;
    if (interval.start_ns > reach) gaps.push_back({reach, interval.start_ns});
    reach = std::max(reach, interval.end_ns);
  }
  if (reach < end_ns) gaps.push_back({reach, end_ns});
  return gaps;
}

uint64_t total_of(const std::vector<Interval>& intervals) {
  uint64_t total = 0;
  for (const Interval& interval : intervals) total += interval.length_ns();
  return total;
}

void find_critical_path(const RunRecord& run, Analysis& analysis) {
  constexpr uint32_t kNone = UINT32_MAX;
  std::vector<uint64_t> chain_ns(run.tasks.size());  // Of the longest chain that ends in each.
  std::vector<uint32_t> previous(run.tasks.size(), kNone);
  uint32_t last = kNone;
  auto edge = run.edges.begin();
  for (uint32_t task = 0; task < run.tasks.size(); ++task) {
    for (; edge != run.edges.end() && edge->to == task; ++edge) {
      if (!run.tasks[edge->from].ran || chain_ns[edge->from] < chain_ns[task]) continue;
      chain_ns[task] = chain_ns[edge->from];
      previous[task] = edge->from;
    }
    chain_ns[task] += length_of(run.tasks[task]);
    if (run.tasks[task].ran && (last == kNone || chain_ns[task] >= chain_ns[last])) last = task;
  }
  if (last != kNone) analysis.bound_ns[kByPath] = chain_ns[last];
  for (; last != kNone; last = previous[last]) analysis.path.push_back(last);
  std::ranges::reverse(analysis.path);
}

void time_kernels(const RunRecord& run, Analysis& analysis) {
  std::vector<KernelTime> kernels(run.kernels.size());
  std::vector<std::vector<uint64_t>> lengths(run.kernels.size());
  std::vector<bool> used(run.kernels.size());
  for (const auto& blocks : run.blocks_by_core) {
    for (const Block& block : blocks) lengths[block.kernel].push_back(block.length_ns());
  }
  for (const Task& task : run.tasks) {
    if (task.kernel != Task::kUnknownKernel) used[task.kernel] = true;
  }
  for (const uint32_t task : analysis.path) {
    kernels[run.tasks[task].kernel].critical_ns += length_of(run.tasks[task]);
  }
  for (uint32_t index = 0; index < kernels.size(); ++index) {
    KernelTime& kernel = kernels[index];
    std::vector<uint64_t>& own = lengths[index];
    kernel.kernel = index;
    kernel.calls = own.size();
    if (!own.empty()) {
      std::ranges::sort(own);
      for (const uint64_t ns : own) kernel.total_ns += ns;
      kernel.median_ns = (own[(own.size() - 1) / 2] + own[own.size() / 2]) / 2;
      kernel.longest_ns = own.back();
    }
    analysis.busy_ns += kernel.total_ns;
    if (used[index] || !own.empty()) analysis.kernels.push_back(kernel);
  }
  std::ranges::sort(analysis.kernels, [](const KernelTime& a, const KernelTime& b) {
    return a.total_ns != b.total_ns ? a.total_ns > b.total_ns : a.kernel < b.kernel;
  });
}

// Cores of one kind cannot help another, so the busiest kind counts.
void weigh_cores(const RunRecord& run, Analysis& analysis) {
  struct Load {
    uint64_t busy_ns = 0;
    uint64_t cores = 0;
  };
  std::map<uint32_t, Load> by_kind;
  for (size_t core = 0; core < run.blocks_by_core.size(); ++core) {
    Load& load = by_kind[run.core_kinds[core]];
    load.busy_ns += run.duration_ns - total_of(gaps_in(run.blocks_by_core[core], run.duration_ns));
    ++load.cores;
  }
  for (const auto& [kind, load] : by_kind) {
    if (load.busy_ns / load.cores <= analysis.bound_ns[kByCores]) continue;
    analysis.bound_ns[kByCores] = load.busy_ns / load.cores;
    analysis.busiest_kind = kind;
  }
}

// The orchestration shares core 0 with the tasks that it runs inline.
void weigh_orchestration(const RunRecord& run, Analysis& analysis) {
  std::vector<Interval> elsewhere(run.stalls.begin(), run.stalls.end());
  if (!run.blocks_by_core.empty()) {
    elsewhere.insert(elsewhere.end(), run.blocks_by_core[0].begin(), run.blocks_by_core[0].end());
  }
  std::ranges::sort(elsewhere, {}, &Interval::start_ns);
  analysis.submitting = gaps_in(elsewhere, run.orch_ns);
  analysis.bound_ns[kByOrchestration] = total_of(analysis.submitting);
}

// Of each stall on a ring, the part in which some task that started only after it was ready.
std::vector<Stall> stalls_that_held_work_back(const RunRecord& run) {
  std::vector<Interval> waits(run.tasks.size());  // From ready to started.
  for (const Edge& edge : run.edges) {
    waits[edge.to].start_ns = std::max(waits[edge.to].start_ns, run.tasks[edge.from].end_ns);
  }
  for (size_t task = 0; task < waits.size(); ++task) waits[task].end_ns = run.tasks[task].start_ns;
  std::ranges::sort(waits, {}, &Interval::end_ns);
  for (size_t at = waits.size(); at-- > 1;) {
    waits[at - 1].start_ns = std::min(waits[at - 1].start_ns, waits[at].start_ns);
  }
  std::vector<Stall> parts;
  for (Stall stall : run.stalls) {
    const auto later = std::ranges::lower_bound(waits, stall.end_ns, {}, &Interval::end_ns);
    if (stall.resource == kWait || later == waits.end()) continue;
    stall.start_ns =
        std::max({stall.start_ns, later->start_ns, parts.empty() ? 0 : parts.back().end_ns});
    if (stall.start_ns < stall.end_ns) parts.push_back(stall);
  }
  return parts;
}

// Blocking is free while every core has work, so only idle time that work could have filled counts.
void weigh_rings(const RunRecord& run, Analysis& analysis) {
  const std::vector<Stall> stalls = stalls_that_held_work_back(run);
  ByResourceAndRing<uint64_t, kResourceCount> idle_ns{};
  uint64_t all_idle_ns = 0;
  for (const auto& blocks : run.blocks_by_core) {
    for (const Interval& gap : gaps_in(blocks, run.duration_ns)) {
      if (gap.length_ns() < kShortestIdleNs) continue;
      auto stall = std::ranges::upper_bound(stalls, gap.start_ns, {}, &Stall::end_ns);
      for (; stall != stalls.end() && stall->start_ns < gap.end_ns; ++stall) {
        const uint64_t ns =
            std::min(gap.end_ns, stall->end_ns) - std::max(gap.start_ns, stall->start_ns);
        all_idle_ns += ns;
        uint64_t& own_ns = idle_ns[stall->resource][stall->ring] += ns;
        if (own_ns <= idle_ns[analysis.tightest_resource][analysis.tightest_ring]) continue;
        analysis.tightest_resource = stall->resource;
        analysis.tightest_ring = stall->ring;
      }
    }
  }
  if (all_idle_ns == 0) return;
  const uint64_t floor_ns = std::min(run.duration_ns, std::ranges::max(analysis.bound_ns));
  analysis.bound_ns[kByRing] =
      std::min<uint64_t>(all_idle_ns / run.blocks_by_core.size(), run.duration_ns - floor_ns);
}

}  // namespace

Analysis analyse(const RunRecord& run) {
  Analysis analysis;
  if (!run.has_timeline) return analysis;
  find_critical_path(run, analysis);
  time_kernels(run, analysis);
  weigh_cores(run, analysis);
  weigh_orchestration(run, analysis);
  const auto& bounds = analysis.bound_ns;
  analysis.bound = static_cast<Bound>(std::ranges::max_element(bounds) - bounds.begin());
  weigh_rings(run, analysis);
  if (static_cast<double>(bounds[kByRing]) > kRingShare * static_cast<double>(run.duration_ns)) {
    analysis.bound = kByRing;
  }
  return analysis;
}

}  // namespace rondo::cli
