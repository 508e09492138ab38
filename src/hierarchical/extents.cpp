#include "hierarchical/extents.h"

namespace rondo {
namespace {

uint64_t rounded(uint64_t bytes) { return align_up(std::max<uint64_t>(bytes, 1), kCacheLine); }

// A node's place in the treap's heap order, which must bear no relation to its offset.
uint64_t weight_of(uint64_t index) {
  constexpr uint64_t kOddFactor = 0x9E3779B97F4A7C15;
  for (int round = 0; round < 2; ++round) index = (index ^ index >> 29) * kOddFactor;
  return index;
}

}  // namespace

bool Extents::reset(uint64_t capacity) {
  nodes_.truncate(0);
  taken_count_ = spare_ = 0;
  if (!nodes_.reserve(2) || !nodes_.push({})) return false;
  root_ = make(0, capacity);
  return true;
}

// There is room already.
Extents::Index Extents::make(uint64_t begin, uint64_t end) {
  Index index = spare_;
  if (index != 0) {
    spare_ = nodes_[index].below;
  } else {
    index = static_cast<Index>(nodes_.size());
    nodes_.truncate(nodes_.size() + 1);
  }
  nodes_[index] = {begin, end, end - begin, 0, 0};
  return index;
}

void Extents::recycle(Index index) { nodes_[index].below = std::exchange(spare_, index); }

Extents::Index Extents::measure(Index index) {
  Node& node = nodes_[index];
  node.longest =
      std::max({node.end - node.begin, nodes_[node.below].longest, nodes_[node.above].longest});
  return index;
}

Extents::Index Extents::join(Index below, Index above) {
  if (below == 0 || above == 0) return below | above;
  if (weight_of(below) > weight_of(above)) {
    nodes_[below].above = join(nodes_[below].above, above);
    return measure(below);
  }
  nodes_[above].below = join(below, nodes_[above].below);
  return measure(above);
}

Extents::Halves Extents::split(Index tree, uint64_t offset) {
  if (tree == 0) return {};
  Node& node = nodes_[tree];
  const bool is_below = node.begin < offset;
  Index& inner = is_below ? node.above : node.below;
  Halves halves = split(inner, offset);
  inner = std::exchange(is_below ? halves.below : halves.above, tree);
  measure(tree);
  return halves;
}

// The tree has a range that is long enough. Returns what is left of it.
Extents::Index Extents::take_from(Index tree, uint64_t bytes, uint64_t& offset) {
  Node& node = nodes_[tree];
  if (nodes_[node.below].longest >= bytes) {
    node.below = take_from(node.below, bytes, offset);
  } else if (node.end - node.begin < bytes) {
    node.above = take_from(node.above, bytes, offset);
  } else {
    offset = std::exchange(node.begin, node.begin + bytes);
    if (node.begin == node.end) {
      const Index rest = join(node.below, node.above);
      recycle(tree);
      return rest;
    }
  }
  return measure(tree);
}

// Removes the ranges that touch [begin, end), and widens that by them. Returns what is left.
Extents::Index Extents::absorb(Index tree, uint64_t& begin, uint64_t& end) {
  if (tree == 0) return 0;
  Node& node = nodes_[tree];
  const bool is_below = node.begin < begin;
  Index& inner = is_below ? node.above : node.below;
  inner = absorb(inner, begin, end);
  if (node.end != begin && node.begin != end) return measure(tree);
  begin = std::min(begin, node.begin);
  end = std::max(end, node.end);
  const Index rest = join(node.below, node.above);
  recycle(tree);
  return rest;
}

std::optional<uint64_t> Extents::take(uint64_t bytes) {
  bytes = rounded(bytes);
  const Lock lock(mutex_);
  // With a node for a gap on each side of every block, giving back cannot fail.
  const size_t node_count = taken_count_ + 3;
  if (nodes_[root_].longest < bytes || node_count > UINT32_MAX || !nodes_.reserve(node_count))
    return {};
  uint64_t offset = 0;
  root_ = take_from(root_, bytes, offset);
  ++taken_count_;
  return offset;
}

void Extents::give_back(uint64_t offset, uint64_t bytes) {
  uint64_t end = offset + rounded(bytes);
  const Lock lock(mutex_);
  --taken_count_;
  const Index rest = absorb(root_, offset, end);
  const Halves halves = split(rest, offset);
  root_ = join(join(halves.below, make(offset, end)), halves.above);
}

}  // namespace rondo
