#include "sim/snapshot.h"

namespace rondo::sim {
namespace {

template <class Visit>
void for_each_part_outside(Stretch rest, const ByteSet& holes, Visit visit) {
  for (const Stretch hole : holes.meeting(rest)) {
    if (rest.begin < hole.begin) visit(Stretch{rest.begin, hole.begin});
    rest.begin = hole.end;
  }
  if (rest.begin < rest.end) visit(rest);
}

}  // namespace

uint8_t* Snapshot::copy_of(const Stretch& stretch, Stretch part) const {
  const auto index = static_cast<size_t>(&stretch - bytes.stretches().data());
  return copy_.data() + starts_[index] + (part.begin - stretch.begin);
}

bool Snapshot::take(const ByteSet& exempt) {
  if (!bytes.settle()) return false;
  starts_.truncate(0);
  size_t total = 0;
  for (const Stretch stretch : bytes.stretches()) {
    if (!starts_.push(total)) return false;
    total += stretch.size();
  }
  if (!copy_.reserve(total)) return false;
  for (const Stretch& stretch : bytes.stretches()) {
    for_each_part_outside(stretch, exempt, [&](Stretch part) {
      std::memcpy(copy_of(stretch, part), part.data(), part.size());
    });
  }
  return true;
}

void Snapshot::update(const rondo_tensor& view) {
  for_each_stretch(view, [&](Stretch changed) {
    for (const Stretch& stretch : bytes.meeting(changed)) {
      const Stretch part{std::max(changed.begin, stretch.begin),
                         std::min(changed.end, stretch.end)};
      std::memcpy(copy_of(stretch, part), part.data(), part.size());
    }
  });
}

uintptr_t Snapshot::first_change(const ByteSet& exempt) const {
  uintptr_t first = 0;
  for (const Stretch& stretch : bytes.stretches()) {
    for_each_part_outside(stretch, exempt, [&](Stretch part) {
      const uint8_t* copy = copy_of(stretch, part);
      if (first != 0 || std::memcmp(copy, part.data(), part.size()) == 0) return;
      first =
          reinterpret_cast<uintptr_t>(std::mismatch(copy, copy + part.size(), part.data()).second);
    });
  }
  return first;
}

}  // namespace rondo::sim
