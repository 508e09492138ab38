#include "scheduler/core_groups.h"

namespace rondo {
namespace {

// Calls `visit(first_core, end_core, group_count)` for each cube.
template <class Visit>
void for_each_cube(const platform::ChipInfo& chip, Visit visit) {
  for (uint32_t first = 0, end = 0; first < chip.core_count; first = end) {
    while (end < chip.core_count && chip.cores[end].cube == chip.cores[first].cube) ++end;
    visit(first, end, (end - first - 1) / tuning::kCoresAGroup + 1);
  }
}

}  // namespace

bool CoreGroups::create(const Allocator& allocator, const platform::ChipInfo& chip,
                        uint32_t queue_capacity) {
  if (kIsMinimal || chip.core_count <= 2) return true;
  uint32_t total = 0;
  for_each_cube(chip,
                [&](uint32_t /*first*/, uint32_t /*end*/, uint32_t parts) { total += parts; });
  auto* groups = static_cast<Group*>(allocator.allocate(total * sizeof(Group)));
  if (groups == nullptr) return false;
  std::uninitialized_value_construct_n(groups, total);
  groups_ = {groups, total};
  cores_search_ = !chip.cores_take_turns;
  allocator_ = allocator;

  uint32_t made = 0;
  for_each_cube(chip, [&](uint32_t first, uint32_t end, uint32_t parts) {
    for (uint32_t part = 0; part < parts; ++part) {
      Group& group = groups_[made + part];
      group.first_core = first + (end - first) * part / parts;
      group.end_core = first + (end - first) * (part + 1) / parts;
      group.cube = chip.cores[first].cube;
      group.cube_first_group = made;
      group.cube_group_count = parts;
    }
    made += parts;
  });
  const auto capacity =
      static_cast<uint32_t>(std::max<uint64_t>(queue_capacity / total * 2, tuning::kSmallestQueue));
  return inlet_count() == 0 || std::ranges::all_of(groups_, [&](Group& group) {
           return group.inlet.reserve(allocator, capacity);
         });
}

Word CoreGroups::count_searching(uint32_t own, Word enough) const {
  Word found = 0;
  for (uint32_t step = 0; cores_search_ && step < count() && found < enough; ++step)
    found += groups_[by_distance(own, step)].searching.load();
  return std::min(found, enough);
}

void CoreGroups::wake(platform::Chip& chip, uint32_t near, Word wanted) const {
  if (count() != 0) {
    wanted -= count_searching(near, wanted);
    const bool has_other_cubes = groups_[near].cube_group_count != count();
    while (has_other_cubes && wanted != 0 &&
           platform::wake_one(chip, groups_[near].cube, RONDO_CORE_ANY))
      --wanted;
  }
  while (wanted-- != 0 && platform::wake_one(chip, platform::kAnyCube, RONDO_CORE_ANY)) {
  }
}

}  // namespace rondo
