#include "cli/run_analysis.h"

#include <algorithm>
#include <set>

#include "cli/run_model.h"

namespace rondo::cli {
namespace {

// Something is blamed if doing without it would save more than one part in this many.
constexpr uint64_t kLargeSaving = 5;

uint64_t saving(uint64_t before_ns, uint64_t after_ns) {
  return before_ns - std::min(before_ns, after_ns);
}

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
  for (const auto& blocks : run.blocks_by_lane) {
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

// The lanes of one pool cannot help another, so the busiest pool counts.
void weigh_cores(const RunRecord& run, Analysis& analysis) {
  struct Load {
    uint64_t busy_ns = 0;
    uint64_t lane_count = 0;
    Lane lane;
  };
  const std::vector<uint32_t> pools = pools_of_lanes(run);
  std::vector<Load> loads(pools.size());
  for (size_t lane = 0; lane < pools.size(); ++lane) {
    Load& load = loads[pools[lane]];
    load.busy_ns += run.duration_ns - total_of(gaps_in(run.blocks_by_lane[lane], run.duration_ns));
    if (load.lane_count++ == 0) load.lane = run.lanes[lane];
    if (load.lane.kind != run.lanes[lane].kind) load.lane.kind = 0;
  }
  for (const Load& load : loads) {
    if (load.lane_count == 0 || load.busy_ns / load.lane_count <= analysis.bound_ns[kByCores])
      continue;
    analysis.bound_ns[kByCores] = load.busy_ns / load.lane_count;
    analysis.busiest = load.lane;
  }
}

void weigh_copies(const RunRecord& run, Analysis& analysis) {
  for (const std::vector<Copy>& copies : run.copies_by_lane) {
    const uint64_t busy_ns = run.duration_ns - total_of(gaps_in(copies, run.duration_ns));
    analysis.bound_ns[kByCopies] = std::max(analysis.bound_ns[kByCopies], busy_ns);
  }
}

// The orchestration shares core 0 with the tasks that it runs inline.
void weigh_orchestration(const RunRecord& run, Analysis& analysis) {
  std::vector<Interval> elsewhere(run.stalls.begin(), run.stalls.end());
  if (!run.blocks_by_lane.empty()) {
    elsewhere.insert(elsewhere.end(), run.blocks_by_lane[0].begin(), run.blocks_by_lane[0].end());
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

// Blocking is free while every core has work, so the loss is what a run without it would save. On
// real cores that includes the time that they take to wake, which no size changes. So the loss is
// held to the time for which work was held back.
void weigh_rings(const RunRecord& run, uint64_t unblocked_ns, Analysis& analysis) {
  ByResourceAndRing<uint64_t, kResourceCount> held_ns{};
  uint64_t all_held_ns = 0;
  for (const Stall& stall : stalls_that_held_work_back(run)) {
    all_held_ns += stall.length_ns();
    const uint64_t own_ns = held_ns[stall.resource][stall.ring] += stall.length_ns();
    if (own_ns <= held_ns[analysis.tightest_resource][analysis.tightest_ring]) continue;
    analysis.tightest_resource = stall.resource;
    analysis.tightest_ring = stall.ring;
  }
  // No schedule beats the other bounds.
  auto& bounds = analysis.bound_ns;
  const uint64_t floor_ns =
      std::max({bounds[kByCores], bounds[kByPath], bounds[kByOrchestration], bounds[kByCopies]});
  analysis.most_saved_by_rings_ns = saving(run.duration_ns, floor_ns);
  bounds[kByRing] =
      std::min(all_held_ns, saving(run.duration_ns, std::max(floor_ns, unblocked_ns)));
}

size_t count_waits(const RunRecord& run) {
  std::set<uint32_t> places;
  for (const Task& task : run.tasks) places.insert(task.awaited_before);
  return places.size() - places.count(Task::kNotAwaited);
}

// The longest bar may not be the one to act on: on one core, kernel time is as long as the run even
// if the tasks are one chain. So each remedy is tried on a model of the run.
void find_bound(const RunRecord& run, Analysis& analysis) {
  const RunModel model(run, analysis.submitting);
  auto& bounds = analysis.bound_ns;
  const uint64_t unblocked_ns = std::min(run.duration_ns, model.duration_ns({}));
  const uint64_t endless_ns = model.duration_ns({.lane_factor = Supposing::kEndless});
  weigh_rings(run, unblocked_ns, analysis);
  analysis.wait_count = count_waits(run);
  uint64_t endless_without_waits_ns = endless_ns;
  if (analysis.wait_count != 0) {
    bounds[kByWaits] = std::min(endless_ns, run.duration_ns);
    endless_without_waits_ns = model.duration_ns({Supposing::kEndless, false});
  }

  // More cores do shorten a chain of tasks that have many blocks each.
  const uint64_t chain_ns = std::min(bounds[kByPath], endless_ns);
  if (bounds[kByRing] > run.duration_ns / kLargeSaving) {
    analysis.bound = kByRing;
  } else if (bounds[kByCopies] > unblocked_ns) {  // The model leaves copies out.
    analysis.bound = kByCopies;
  } else if (saving(unblocked_ns, endless_ns) > unblocked_ns / kLargeSaving &&
             bounds[kByCores] >= std::max({chain_ns, bounds[kByOrchestration], bounds[kByWaits]})) {
    analysis.bound = kByCores;
    analysis.saved_by_twice_the_cores_ns =
        saving(unblocked_ns, model.duration_ns({.lane_factor = 2}));
  } else if (saving(endless_ns, endless_without_waits_ns) > endless_ns / kLargeSaving) {
    analysis.bound = kByWaits;
    analysis.saved_without_waits_ns = saving(unblocked_ns, model.duration_ns({.waits = false}));
  } else {
    analysis.bound = bounds[kByOrchestration] > bounds[kByPath] ? kByOrchestration : kByPath;
  }
}

}  // namespace

Analysis analyse(const RunRecord& run) {
  Analysis analysis;
  if (!run.has_timeline) return analysis;
  find_critical_path(run, analysis);
  time_kernels(run, analysis);
  weigh_cores(run, analysis);
  weigh_copies(run, analysis);
  weigh_orchestration(run, analysis);
  find_bound(run, analysis);
  return analysis;
}

}  // namespace rondo::cli
