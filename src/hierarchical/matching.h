// Gives each member of a group a child of its own, by augmenting paths.
#pragma once

#include "base/array.h"

namespace rondo {

class Matching {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  [[nodiscard]] bool create(const Allocator& allocator, uint32_t child_count) {
    return members_.reserve(allocator, child_count) && visits_.create(allocator, child_count);
  }

  // `allows(member, child)`. Where nothing forbids it, member i gets the i-th child allowed.
  template <class Allows>
  bool match(uint32_t member_count, Allows allows) {
    std::fill(members_.begin(), members_.end(), kNone);
    for (uint32_t member = 0; member < member_count; ++member) {
      ++round_;
      if (!seat(member, allows)) return false;
    }
    return true;
  }

  [[nodiscard]] uint32_t member_on(uint32_t child) const { return members_[child]; }

 private:
  template <class Allows>
  bool seat(uint32_t member, Allows& allows) {
    for (const bool displacing : {false, true}) {
      for (uint32_t child = 0; child < members_.size(); ++child) {
        if ((members_[child] != kNone) != displacing || !allows(member, child)) continue;
        if (std::exchange(visits_[child], round_) == round_) continue;
        if (displacing && !seat(members_[child], allows)) continue;
        members_[child] = member;
        return true;
      }
    }
    return false;
  }

  Array<uint32_t> members_;  // By child.
  Array<uint64_t> visits_;   // By child: the last round that came by.
  uint64_t round_ = 0;
};

}  // namespace rondo
