#include "cli/run_model.h"

#include <algorithm>
#include <map>
#include <queue>

namespace rondo::cli {
namespace {

// On real cores, a shorter gap between two blocks is the cost of dispatch, which stays.
constexpr uint64_t kShortestIdleNs = 1000;

}  // namespace

// Cores of two kinds count as one pool if some kernel ran on both.
std::vector<uint32_t> pools_of_lanes(const RunRecord& run) {
  std::map<uint32_t, uint32_t> kind_by_kernel;
  bool kinds_mix = false;
  for (size_t lane = 0; lane < run.lanes.size(); ++lane) {
    if (run.lanes[lane].role != Lane::kCore) continue;
    const uint32_t kind = run.lanes[lane].kind;
    for (const Block& block : run.blocks_by_lane[lane]) {
      kinds_mix = kinds_mix || kind_by_kernel.try_emplace(block.kernel, kind).first->second != kind;
    }
  }
  std::map<std::pair<Lane::Role, uint32_t>, uint32_t> known;
  std::vector<uint32_t> pools;
  pools.reserve(run.lanes.size());
  for (const Lane& lane : run.lanes) {
    const uint32_t kind = lane.role == Lane::kCore && kinds_mix ? 0 : lane.kind;
    pools.push_back(known.try_emplace({lane.role, kind}, known.size()).first->second);
  }
  return pools;
}

class RunModel::Playback {
 public:
  Playback(const RunModel& model, Supposing supposing)
      : model_(model),
        tasks_(model.run_.tasks),
        pools_(std::max<size_t>(1, model.pools_.size())),
        unmet_(tasks_.size(), 1),
        blocks_left_(tasks_.size()),
        awaited_(tasks_.size() + 1),
        waits_(supposing.waits) {
    for (const uint32_t pool : model.pools_) pools_[pool].free += supposing.lane_factor;
    for (const Edge& edge : model.edges_) ++unmet_[edge.to];
    for (const Work& work : model.work_) ++blocks_left_[work.task];
    for (const Task& task : tasks_) {
      if (is_awaited(task)) ++awaited_[task.awaited_before];
    }
  }

  uint64_t play() {
    for (start_what_can(); !events_.empty(); start_what_can()) {
      const Event event = events_.top();
      events_.pop();
      now_ = event.time_ns;
      if (event.kind == kBlockEnds) end_block(model_.work_[event.index]);
      if (event.kind == kTaskEnds) end_task(static_cast<uint32_t>(event.index));
      if (event.kind == kSubmit) submit();
    }
    return now_;
  }

 private:
  enum Kind : uint8_t { kTaskEnds, kBlockEnds, kSubmit };

  struct Event {
    uint64_t time_ns;
    Kind kind;
    size_t index;

    bool operator>(const Event& other) const {
      return std::tie(time_ns, kind, index) > std::tie(other.time_ns, other.kind, other.index);
    }
  };

  struct Pool {
    uint64_t free = 0;
    std::queue<size_t> ready;
  };

  [[nodiscard]] bool is_awaited(const Task& task) const {
    return waits_ && task.awaited_before <= tasks_.size();
  }

  // The orchestration takes a lane of the first pool whenever it is not waiting.
  void start_what_can() {
    if (!is_orchestrating_ && next_ <= tasks_.size() && awaited_[next_] == 0 &&
        pools_[0].free != 0) {
      --pools_[0].free;
      is_orchestrating_ = true;
      events_.push({now_ + model_.own_ns_[next_], kSubmit, 0});
    }
    for (Pool& pool : pools_) {
      for (; pool.free != 0 && !pool.ready.empty(); --pool.free, pool.ready.pop()) {
        const size_t work = pool.ready.front();
        events_.push({now_ + model_.work_[work].ns, kBlockEnds, work});
      }
    }
  }

  void submit() {
    ++pools_[0].free;
    is_orchestrating_ = false;
    if (next_ < tasks_.size()) meet_one(next_);
    ++next_;
  }

  // A task waits for its submit, and for each of its edges.
  void meet_one(uint32_t task) {
    if (--unmet_[task] != 0) return;
    if (blocks_left_[task] == 0) events_.push({now_, kTaskEnds, task});
    const std::vector<Work>& all = model_.work_;
    auto work = std::ranges::lower_bound(all, task, {}, &Work::task);
    for (; work != all.end() && work->task == task; ++work) {
      pools_[work->pool].ready.push(static_cast<size_t>(work - all.begin()));
    }
  }

  void end_block(const Work& work) {
    ++pools_[work.pool].free;
    if (--blocks_left_[work.task] != 0) return;
    if (const uint64_t linger_ns = model_.linger_ns_[work.task]; linger_ns != 0) {
      events_.push({now_ + linger_ns, kTaskEnds, work.task});
    } else {
      end_task(work.task);
    }
  }

  void end_task(uint32_t task) {
    if (is_awaited(tasks_[task])) --awaited_[tasks_[task].awaited_before];
    auto edge = std::ranges::lower_bound(model_.edges_, task, {}, &Edge::from);
    for (; edge != model_.edges_.end() && edge->from == task; ++edge) meet_one(edge->to);
  }

  const RunModel& model_;
  const std::vector<Task>& tasks_;
  std::vector<Pool> pools_;
  std::vector<uint32_t> unmet_;
  std::vector<uint32_t> blocks_left_;
  std::vector<uint32_t> awaited_;  // The unfinished tasks that keep each from being submitted.
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  uint64_t now_ = 0;
  uint32_t next_ = 0;
  bool is_orchestrating_ = false;
  bool waits_;
};

RunModel::RunModel(const RunRecord& run, const std::vector<Interval>& submitting)
    : run_(run), pools_(pools_of_lanes(run)), edges_(run.edges) {
  std::ranges::stable_sort(edges_, {}, &Edge::from);
  linger_ns_.reserve(run.tasks.size());
  for (const Task& task : run.tasks) linger_ns_.push_back(task.ran ? task.length_ns() : 0);
  for (size_t lane = 0; lane < run.lanes.size(); ++lane) {
    const std::vector<Block>& blocks = run.blocks_by_lane[lane];
    for (size_t at = 0; at < blocks.size(); ++at) {
      const Block& block = blocks[at];
      const uint64_t next_ns = at + 1 < blocks.size() ? blocks[at + 1].start_ns : 0;
      const bool is_dispatch =
          !run.modelled && next_ns > block.end_ns && next_ns - block.end_ns < kShortestIdleNs;
      work_.push_back(
          {block.task, pools_[lane], (is_dispatch ? next_ns : block.end_ns) - block.start_ns});
      uint64_t& linger_ns = linger_ns_[block.task];
      linger_ns = std::min(linger_ns, run.tasks[block.task].end_ns - block.end_ns);
    }
  }
  std::ranges::stable_sort(work_, {}, &Work::task);
  place_submits(submitting);
}

// The files have no time for a submit. So submits are spread evenly over the orchestration's own
// time, except that none comes after the start of its task, or of a later one.
void RunModel::place_submits(const std::vector<Interval>& submitting) {
  std::vector<uint64_t> before_ns{0};
  for (const Interval& time : submitting) before_ns.push_back(before_ns.back() + time.length_ns());
  const auto own_time_until = [&](uint64_t ns) {
    const auto next = std::ranges::upper_bound(submitting, ns, {}, &Interval::end_ns);
    const uint64_t part_ns = next == submitting.end() ? 0 : ns - std::min(ns, next->start_ns);
    return before_ns[static_cast<size_t>(next - submitting.begin())] + part_ns;
  };

  const size_t count = run_.tasks.size();
  own_ns_.assign(count + 1, before_ns.back());
  for (size_t task = count; task-- > 0;) {
    const Task& times = run_.tasks[task];
    own_ns_[task] =
        std::min(own_ns_[task + 1], times.ran ? own_time_until(times.start_ns) : UINT64_MAX);
  }
  for (size_t task = 1; task < count; ++task) {
    const double share = static_cast<double>(task) / static_cast<double>(count - 1);
    const double even_ns = share * static_cast<double>(own_ns_[count - 1] - own_ns_[0]);
    own_ns_[task] = std::min(own_ns_[task], own_ns_[0] + static_cast<uint64_t>(even_ns));
  }
  for (size_t task = count; task > 0; --task) own_ns_[task] -= own_ns_[task - 1];
}

uint64_t RunModel::duration_ns(Supposing supposing) const {
  return Playback(*this, supposing).play();
}

}  // namespace rondo::cli
