// The cores in groups of a few neighbours, so that no queue or count is shared by all of them.
//
// A group is a cube, or part of a large one. Core 0 deals the tasks that are ready at submit over
// the groups' inlets. A core with nothing to do watches its own group, and the others only in turn.
//
// Each group also counts its cores that are searching for work. Waking a core takes a system call,
// so a new task is left to a searching one if there is any. In return, a core that stops searching
// must either look at every queue itself, or see another core that is still searching.
#pragma once

#include "platform.h"
#include "scheduler/ready_queue.h"

namespace rondo {

class CoreGroups {
 public:
  struct Group {
    uint32_t first_core = 0;
    uint32_t end_core = 0;
    uint32_t cube = 0;
    uint32_t cube_first_group = 0;
    uint32_t cube_group_count = 0;
    // Sequentially consistent with a queue's tail, as the count of sleepers is.
    alignas(kCacheLine) std::atomic<uint32_t> searching{0};
    ReadyQueue inlet;  // Core 0 is its owner. Unused if there is just one group.
  };

  CoreGroups() = default;
  CoreGroups(const CoreGroups&) = delete;
  CoreGroups& operator=(const CoreGroups&) = delete;
  ~CoreGroups() {
    if (count() == 0) return;
    std::destroy(groups_.begin(), groups_.end());
    allocator_.deallocate(groups_.data(), groups_.size_bytes());
  }

  // Makes none for one or two cores, or in the minimal library.
  [[nodiscard]] bool create(const Allocator& allocator, const platform::ChipInfo& chip,
                            uint32_t queue_capacity);

  [[nodiscard]] uint32_t count() const {
    return kIsMinimal ? 0 : static_cast<uint32_t>(groups_.size());
  }
  Group& operator[](uint32_t index) const { return groups_[index]; }

  [[nodiscard]] uint32_t inlet_count() const { return count() > 1 ? count() : 0; }

  // For core 0: the group whose inlet gets the next task. It is never core 0 alone.
  uint32_t deal() {
    if (++dealt_ == count()) dealt_ = groups_[0].end_core == 1 ? 1 : 0;
    return dealt_;
  }

  void rewind_deals() { dealt_ = 0; }

  // Every group comes once as `step` goes from 0 to count(): `own`, its cube's, and then the rest.
  [[nodiscard]] uint32_t by_distance(uint32_t own, uint32_t step) const {
    const Group& group = groups_[own];
    if (step >= group.cube_group_count) return (group.cube_first_group + step) % count();
    return group.cube_first_group + (own - group.cube_first_group + step) % group.cube_group_count;
  }

  // Counts searching cores, from group `own` outwards, until it has found `enough`.
  [[nodiscard]] Word count_searching(uint32_t own, Word enough) const;

  // Has `wanted` more cores look for work: those that are searching, or else sleepers, from the
  // cube of group `near` first.
  void wake(platform::Chip& chip, uint32_t near, Word wanted) const;

 private:
  std::span<Group> groups_;
  bool cores_search_ = false;  // A modelled one never does.

  Allocator allocator_;
  alignas(kCacheLine) uint32_t dealt_ = 0;
};

}  // namespace rondo
