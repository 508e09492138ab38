#include "orchestrator/predictor.h"

#include "support/catch.h"
#include "support/edge_model.h"

using namespace rondo;
using namespace harness;

namespace {

// Stands for a window, and checks every prediction against the order that the calls must have.
class PredictorRig {
 public:
  PredictorRig(uint64_t seed, uint32_t window) : random_(seed), window_(window) {
    REQUIRE(predictor_.reserve(platform::system_allocator(), random_.one_of({128, 256})));
    predictor_.forget(random_.one_of({1, 20}));
  }

  // True if it was predicted.
  bool call(const ModelTask& task, bool is_wait = false) {
    rondo_tensor views[3];
    rondo_arg args[3];
    for (size_t i = 0; i < task.size(); ++i)
      args[i] = {&(views[i] = view_of(task[i])), task[i].access, 0};
    while (unretired_.count() >= window_) retire_one();
    const TaskIndex index = count_++;
    // Nothing follows a wait.
    const ModelOrder before = is_wait ? order_ : ModelOrder();
    const TaskBits direct = order_.add(task);
    const TaskBits needed = order_.ancestors(index) & unretired_;
    if (is_wait) (order_ = before).add({});

    const Predictor::Moment moment{static_cast<uint32_t>(unretired_.count()), index + 1};
    const bool is_met =
        !predictor_.rests() &&
        (is_wait ? predictor_.meet_wait(args[0], moment)
                 : predictor_.meet(static_cast<uint16_t>(task.size()), args, moment));
    const bool is_predicted = is_met && predictor_.is_sure();
    if (is_predicted) check_edges(direct, needed);
    unretired_[index] = !is_wait;
    while (is_wait && (needed & unretired_).any()) retire_one();
    if (is_met) pass(is_wait ? kNoTask : index);
    return is_predicted;
  }

  void end_run() {
    while (unretired_.any()) retire_one();
    predictor_.end_run();
  }

 private:
  void check_edges(const TaskBits& direct, const TaskBits& needed) {
    TaskIndex list[kMostModelTasks];
    TaskBits followed, listed;
    for (const TaskIndex earlier : std::span(list, predictor_.list_predecessors(list))) {
      listed.set(earlier);
      followed |= order_.with_ancestors(earlier);
    }
    CAPTURE(count_);
    REQUIRE((listed & ~(direct & unretired_)).none());
    REQUIRE((needed & ~followed).none());
  }

  void pass(TaskIndex task) {
    if (predictor_.must_clear_cells()) predictor_.clear_next_cells();
    if (task != kNoTask) cells_[task] = predictor_.cell();
    if (predictor_.pass(task))
      predictor_.turn({static_cast<uint32_t>(unretired_.count()), count_ + 1});
  }

  // Mostly the oldest, but some stay for long.
  void retire_one() {
    for (TaskIndex task = 0; task < count_; ++task) {
      if (!unretired_[task] || (task % 5 == 0 && random_.percent(98)) ||
          (order_.ancestors(task) & unretired_).any())
        continue;
      unretired_.reset(task);
      predictor_.retire(task + 1);
      if (cells_[task] >= 0) predictor_.empty_cell(static_cast<uint16_t>(cells_[task]), task);
      return;
    }
  }

  Random random_;
  uint32_t window_;
  Predictor predictor_;
  ModelOrder order_;
  TaskBits unretired_;
  TaskIndex count_ = 0;
  std::vector<int> cells_ = std::vector<int>(kMostModelTasks, -1);
};

ModelTask random_task(Random& random) {
  ModelTask task(random.one_of({0, 1, 1, 1, 2, 2, 3}));
  for (ModelUse& use : task)
    use =
        random_use(random, {RONDO_IN, RONDO_IN, RONDO_OUT, RONDO_INOUT, RONDO_INOUT, RONDO_NO_DEP});
  return task;
}

ModelTask stencil_task(int index) {
  const int from = index / 5 % 2 * 8, cell = index % 5;
  return {{from + cell, 3, RONDO_IN}, {8 - from + cell + 1, 1, RONDO_OUT}};
}

}  // namespace

TEST_CASE("predicted edges order just the tasks that conflict") {
  int predicted = 0, calls = 0;
  for (uint64_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    PredictorRig rig(seed, random.one_of({3, 12, 40, 200}));
    std::vector<ModelTask> loops[2];
    for (std::vector<ModelTask>& loop : loops) {
      loop.resize(random.one_of({1, 2, 3, 7}));
      for (ModelTask& task : loop) task = random_task(random);
    }
    const bool waits = random.percent(30);
    for (int part = 0; part < 6; ++part) {
      const std::vector<ModelTask>& loop = loops[random.between(0, 1)];
      for (int extra = random.between(0, 3); extra > 0; --extra) rig.call(random_task(random));
      for (int at = random.between(10, 70); at > 0; --at, ++calls) {
        const ModelTask& task = loop[at % loop.size()];
        if (random.percent(2)) continue;
        predicted += static_cast<int>(rig.call(task));
        if (waits && at % loop.size() == 0) rig.call({{4, 2, RONDO_IN}}, true);
      }
      if (random.percent(30)) rig.end_run();
    }
  }
  CHECK(predicted > calls / 2);
}

TEST_CASE("a loop is predicted across waits, across runs, and again soon after a deviation") {
  PredictorRig rig(1, 200);
  const auto misses_in = [&](int laps) {
    int misses = 0;
    for (int index = 0; index < 10 * laps; ++index) {
      misses += static_cast<int>(!rig.call(stencil_task(index)));
      if (index % 10 == 9) misses += static_cast<int>(!rig.call({{20, 1, RONDO_IN}}, true));
    }
    return misses;
  };
  CHECK(misses_in(20) == 0);
  rig.end_run();
  CHECK(misses_in(20) == 0);
  rig.call({{0, 16, RONDO_INOUT}});
  misses_in(5);
  CHECK(misses_in(20) == 0);
}
