#include "memory/block_table.h"

namespace rondo {

namespace {

// Guarded by the list's lock.
uint64_t table_count = 0;
uint32_t tags_ever_used = 0;
uint32_t first_fresh_place = 0;  // The tags below it have too few serial numbers left.
uint32_t spent_generations = 0;  // By the destroyed tables that had any later tag.

// Tags count from a number that the library's address gives, so that two copies of it in one
// process keep apart. They are never 0.
uint32_t place_of(uint16_t tag) {
  constexpr uint64_t kSpread = 0x9E3779B97F4A7C15;
  const auto first =
      static_cast<uint32_t>(reinterpret_cast<uintptr_t>(&table_count) * kSpread >> 48);
  return (tag + 2 * uint32_t{UINT16_MAX} - first) % UINT16_MAX;
}

uint16_t tag_at(uint32_t place) {
  return static_cast<uint16_t>((place + UINT16_MAX - place_of(1)) % UINT16_MAX + 1);
}

}  // namespace

BlockTable::BlockTable(const Allocator& allocator) : allocator_(allocator) {
  const ProcessList<BlockTable> tables;
  BlockTable** link = &tables.first();
  uint32_t place = first_fresh_place;
  for (; *link != nullptr && place_of((*link)->worker_tag_) <= place;
       link = &(*link)->next_in_process) {
    if (place_of((*link)->worker_tag_) == place) ++place;
  }
  first_generation_ = spent_generations;
  worker_tag_ = tag_at(place);
  tags_ever_used = std::max(tags_ever_used, place + 1);
  constexpr uint64_t kSerialsApart = 0x9E3779B97;
  first_serial_ = ++table_count * kSerialsApart;
  next_in_process = *link;
  *link = this;
}

bool BlockTable::is_live_elsewhere(Origin origin, Extent& extent) {
  if (origin.worker() == 0) return true;
  const ProcessList<BlockTable> tables;
  for (BlockTable* table = tables.first(); table != nullptr; table = table->next_in_process) {
    if (table->worker_tag_ != origin.worker()) continue;
    // Only its own submitter knows which scopes are open.
    return !origin.is_block() || table->has_block(origin, extent);
  }
  return place_of(origin.worker()) >= tags_ever_used;
}

BlockTable::~BlockTable() {
  {
    const ProcessList<BlockTable> tables;
    tables.remove(*this);
    if (place_of(worker_tag_) >= first_fresh_place)
      spent_generations = std::max(spent_generations, last_generation_);
    if (spent_generations > Origin::kLastBlockSerial / 2) {
      spent_generations = 0;
      // That takes 2^33 blocks, after which the oldest stamps may come again.
      first_fresh_place = tags_ever_used < UINT16_MAX / 2 ? tags_ever_used : 0;
    }
  }
  for (uint32_t index = 0; index < size_.load(std::memory_order_relaxed); ++index) {
    at(index).source.deallocate(at(index).memory, at(index).bytes);
  }
}

bool BlockTable::allocate(const Allocator& source, uint64_t bytes, rondo_tensor& view) {
  const Lock lock(mutex_);
  if (first_free_ == kNoBlock) {
    const uint32_t index = size_.load(std::memory_order_relaxed);
    if (index == Origin::kMaxBlocks) return false;
    Array<Block>& page = pages_[page_of(index)];
    if (page.size() == 0 && !page.create(allocator_, kFirstPage << page_of(index))) return false;
    at(index).generation = first_generation_;
    at(index).next_free = std::exchange(first_free_, index);
    size_.store(index + 1, std::memory_order_release);  // Pairs with the acquire in has_block().
  }
  Block& block = at(first_free_);
  block.bytes = align_up(std::max<uint64_t>(bytes, 1), RONDO_HEAP_ALIGN);
  block.source = source;
  block.space = view.space;
  block.is_marked = false;
  block.memory = source.allocate(block.bytes);
  if (block.memory == nullptr) return false;
  view.data = block.memory;
  view.origin =
      Origin::of_block(worker_tag_, std::exchange(first_free_, block.next_free), ++block.generation)
          .bits();
  last_generation_ = std::max(last_generation_, block.generation);
  block.stamp.store(Origin(view.origin).block_stamp(), std::memory_order_relaxed);
  return true;
}

void BlockTable::free(Origin live) {
  const Lock lock(mutex_);
  free_locked(live.block_index());
}

template <class Predicate>
void BlockTable::free_if(Predicate is_chosen) {
  const Lock lock(mutex_);
  for (uint32_t index = 0; index < size_.load(std::memory_order_relaxed); ++index) {
    if (at(index).memory != nullptr && is_chosen(at(index))) free_locked(index);
  }
}

void BlockTable::free_space(uint32_t space) {
  free_if([&](const Block& block) { return block.space == space; });
}

void BlockTable::mark(Origin origin) {
  const Lock lock(mutex_);
  if (is_live(origin)) at(origin.block_index()).is_marked = true;
}

void BlockTable::free_marked() {
  free_if([](const Block& block) { return block.is_marked; });
}

void BlockTable::free_locked(uint32_t index) {
  Block& block = at(index);
  block.stamp.store(0, std::memory_order_relaxed);
  block.source.deallocate(std::exchange(block.memory, nullptr), block.bytes);
  if (block.generation != Origin::kLastBlockSerial)
    block.next_free = std::exchange(first_free_, index);
}

}  // namespace rondo
