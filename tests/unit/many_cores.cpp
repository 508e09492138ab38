// The parts of the scheduler that keep many cores from sharing one cache line.
#include <set>
#include <vector>

#include "scheduler/block_claims.h"
#include "scheduler/core_groups.h"
#include "support/harness.h"

namespace {

using namespace rondo;

struct GroupedChip {
  explicit GroupedChip(const std::vector<uint32_t>& cube_sizes) {
    for (uint32_t cube = 0; cube < cube_sizes.size(); ++cube)
      cores.insert(cores.end(), cube_sizes[cube], {cube, RONDO_CORE_ANY});
    platform::ChipInfo info{};
    info.core_count = static_cast<uint32_t>(cores.size());
    info.cores = cores.data();
    REQUIRE(groups.create(platform::system_allocator(), info, 64));
  }

  CoreGroups groups;
  std::vector<platform::CoreInfo> cores;
};

struct RangedTask {
  RangedTask(uint32_t blocks, uint32_t cores) : ranges(block_ranges_for(blocks, cores)) {
    plan.block_count = blocks;
    plan.ranges = ranges.data();
    plan.range_count = static_cast<uint8_t>(ranges.size());
    reset_claims(plan);
  }

  TaskPlan plan{};
  std::vector<BlockRange> ranges;
};

}  // namespace

TEST_CASE("groups of cores are small, lie in one cube, and see their own cube first") {
  const GroupedChip chip({1, 20, 8, 9});
  const CoreGroups& groups = chip.groups;
  REQUIRE(groups.count() == 1 + 3 + 1 + 2);
  uint32_t next_core = 0;
  for (uint32_t index = 0; index < groups.count(); ++index) {
    const CoreGroups::Group& group = groups[index];
    CHECK(group.first_core == std::exchange(next_core, group.end_core));
    CHECK(group.end_core - group.first_core <= tuning::kCoresAGroup);
    CHECK(chip.cores[group.first_core].cube == group.cube);
    CHECK(chip.cores[group.end_core - 1].cube == group.cube);

    CHECK(groups.by_distance(index, 0) == index);
    std::set<uint32_t> seen;
    for (uint32_t step = 0; step < groups.count(); ++step) {
      const uint32_t other = groups.by_distance(index, step);
      seen.insert(other);
      CHECK((groups[other].cube == group.cube) == (step < group.cube_group_count));
    }
    CHECK(seen.size() == groups.count());
  }
  CHECK(next_core == chip.cores.size());
}

TEST_CASE("tasks are dealt evenly over the groups, but not to core 0 alone") {
  GroupedChip chip({1, 16, 8});
  std::vector<int> dealt(chip.groups.count());
  for (int task = 0; task < 30; ++task) ++dealt[chip.groups.deal()];
  CHECK(dealt == std::vector{0, 10, 10, 10});
}

TEST_CASE("cores that keep pace claim blocks from ranges of their own") {
  constexpr uint32_t kEach = 10;
  const uint32_t cores = GENERATE(2, 16, 64);
  RangedTask task(cores * kEach, cores);
  uint32_t last_count = 0;
  for (uint32_t turn = 0; turn < kEach; ++turn) {
    for (uint32_t core = 0; core < cores; ++core) {
      const ClaimedBlock claimed = claim_block(task.plan, core, cores);
      REQUIRE(claimed.claim.block == core * kEach + turn);
      last_count += static_cast<uint32_t>(claimed.is_last);
    }
  }
  CHECK(last_count == 1);
  CHECK(claim_block(task.plan, 0, cores).claim.plan == nullptr);
}

TEST_CASE("a few of the cores claim each block once, even if one takes all the rest") {
  const uint32_t blocks = GENERATE(1, 7, 9, 1000, 20'011);
  const bool takes_rest = GENERATE(false, true);
  RangedTask task(blocks, 100);
  std::vector<int> claims(blocks);
  std::atomic<Word> taken_together = 0;
  std::atomic<int> last_count = 0;
  const auto claim_as = [&](uint32_t core) {
    for (uint32_t own = 0;; ++own) {
      if (takes_rest && core == 99 && own == blocks / 10) {
        taken_together = claim_all_blocks(task.plan);
        last_count += static_cast<int>(taken_together != 0);
      }
      const ClaimedBlock claimed = claim_block(task.plan, core, 100);
      if (claimed.claim.plan == nullptr) return;
      ++claims[claimed.claim.block];
      last_count += static_cast<int>(claimed.is_last);
    }
  };
  {
    const std::jthread threads[] = {std::jthread(claim_as, 0), std::jthread(claim_as, 1),
                                    std::jthread(claim_as, 99)};
  }
  CHECK(std::ranges::max(claims) <= 1);
  CHECK(std::ranges::count(claims, 1) + taken_together == blocks);
  CHECK(last_count == 1);
}
