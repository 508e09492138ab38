#include "orchestrator/tensor_map.h"

#include <array>

#include "support/catch.h"
#include "support/edge_model.h"

using namespace rondo;
using namespace harness;

namespace {

class MapRig {
 public:
  explicit MapRig(bool evicts) : uses_(kMostModelTasks) {
    REQUIRE(map.reserve(platform::system_allocator(), {kMostModelTasks, 256, evicts}));
  }

  std::span<const TaskIndex> add(TaskIndex index, const ModelTask& task) {
    map.begin_task(index, 0, uses_[index].data());
    for (const ModelUse& use : task) map.use(map.intern(view_of(use)), use.access);
    return map.predecessors();
  }

  TensorMap map;

 private:
  std::vector<std::array<TensorMap::Use, 3>> uses_;
};

}  // namespace

TEST_CASE("the map orders just the tasks that conflict, commuting ones included") {
  const bool retires = GENERATE(false, true);
  for (uint64_t seed = 0; seed < 60; ++seed) {
    Random random(seed);
    MapRig rig(retires);
    ModelOrder order;
    TaskBits unretired;
    const uint32_t usual = random.one_of<uint32_t>({RONDO_IN, RONDO_COMMUTE, RONDO_OUT});
    const uint32_t also = random.one_of<uint32_t>({RONDO_IN, RONDO_COMMUTE, RONDO_INOUT});
    for (TaskIndex index = 0; index < 120; ++index) {
      ModelTask task(random.one_of({1, 1, 1, 2, 3}));
      for (ModelUse& use : task)
        use = random_use(random, {usual, usual, usual, also, also, RONDO_IN, RONDO_COMMUTE});
      const TaskBits direct = order.add(task);
      TaskBits followed;
      bool all_conflict = true;
      for (const TaskIndex earlier : rig.add(index, task)) {
        all_conflict = all_conflict && direct[earlier];
        followed |= order.with_ancestors(earlier);
      }
      CAPTURE(retires, seed, index);
      REQUIRE(all_conflict);
      REQUIRE((order.ancestors(index) & unretired & ~followed).none());
      unretired.set(index);
      const TaskIndex done = random.between(0, index);
      if (retires && unretired[done] && (order.ancestors(done) & unretired).none()) {
        rig.map.retire(done);
        unretired.reset(done);
      }
    }
  }
}

TEST_CASE("rounds of commuting strips and reads of the whole have no more edges as they go on") {
  MapRig rig(false);
  TaskIndex index = 0;
  for (int round = 0; round < 100; ++round) {
    for (int strip = 0; strip < 8; ++strip)
      REQUIRE(rig.add(index++, {{2 * (strip % 4), 3, RONDO_COMMUTE}}).size() ==
              (round == 0 ? 0 : 1));
    REQUIRE(rig.add(index++, {{0, 9, RONDO_IN}}).size() == 8);
  }
}
