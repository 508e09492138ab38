#include "replay/heap_blocks.h"

#include <functional>

#include "base/build.h"

namespace rondo {
namespace {

uintptr_t start_of(const HeapBlocks::Block& block) {
  return reinterpret_cast<uintptr_t>(block.memory);
}

HeapBlocks::Block pop_block(Vector<HeapBlocks::Block>& blocks) {
  const HeapBlocks::Block top = blocks.back();
  blocks.truncate(blocks.size() - 1);
  return top;
}

}  // namespace

bool HeapBlocks::add(uint32_t ring, std::byte* memory, uint64_t bytes) {
  const Block added{memory, bytes, count_++, false};
  if (bytes == 0) return true;
  auto& [below, above] = rings_[ring];
  const uint64_t begin = start_of(added), end = begin + bytes;
  while (!below.empty() && start_of(below.back()) + below.back().bytes > begin) {
    const Block block = pop_block(below);
    if (!kIsMinimal && start_of(block) >= end && !above.push(block)) return false;
  }
  while (!kIsMinimal && !above.empty() && start_of(above.back()) < end) {
    const Block block = pop_block(above);
    if (start_of(block) + block.bytes <= begin && !below.push(block)) return false;
  }
  return below.push(added);
}

HeapBlocks::Block* HeapBlocks::find(uintptr_t address) const {
  const auto has_it = [&](const Block& block) { return address - start_of(block) < block.bytes; };
  for (const auto& [below, above] : rings_) {
    Block* found = std::ranges::upper_bound(below.begin(), below.end(), address, {}, start_of);
    if (found != below.begin() && has_it(found[-1])) return found - 1;
    if (kIsMinimal) continue;
    found = std::ranges::lower_bound(above.begin(), above.end(), address, std::greater{}, start_of);
    if (found != above.end() && has_it(*found)) return found;
  }
  return nullptr;
}

}  // namespace rondo
