#include "replay/recording_cache.h"

#include <rondo/callable.h>

namespace rondo {
namespace {

void count_bytes(Recording& recording) {
  if (recording.obstacle != RONDO_MISS_NONE) {
    recording.placed.reset();
    recording.compiled = {};
    recording.calls = {};
  }
  recording.counted_bytes = recording.bytes();
}

uint64_t entry_bytes(const Recording& original) {
  uint64_t bytes = 0;
  for (const Recording* one = &original; one != nullptr; one = one->next_copy)
    bytes += one->counted_bytes;
  return bytes;
}

}  // namespace

class RecordingCache::Guard {
 public:
  explicit Guard(RecordingCache& cache) : cache_(cache) {
    if (!kIsMinimal && cache_.is_shared_) cache_.mutex_.lock();
  }
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard() {
    if (!kIsMinimal && cache_.is_shared_) cache_.mutex_.unlock();
  }

 private:
  RecordingCache& cache_;
};

RecordingCache::~RecordingCache() {
  while (kReplays && newest_ != nullptr) drop(newest_);
}

// False if it has to wait for a lease to end.
bool RecordingCache::drop(Recording*& link) {
  if (link->leases != 0) {
    link->is_forgotten = needs_trim_ = true;
    return false;
  }
  for (Recording* next = std::exchange(link, link->older); next != nullptr;)
    allocator_.destroy(std::exchange(next, next->next_copy));
  return true;
}

void RecordingCache::configure(uint32_t entries, uint64_t bytes, uint32_t flags) {
  if (entries != 0) entry_limit_ = entries;
  if (bytes != 0) byte_limit_ = bytes;
  verifies_ = (flags & RONDO_CALLABLE_VERIFY_GRAPH) != 0;
  has_private_run_data_ = (flags & RONDO_CALLABLE_PRIVATE_RUN_DATA) != 0;
  is_shared_ = (flags & RONDO_CALLABLE_CONCURRENT) != 0;
}

RecordingLease RecordingCache::find(const RunInputs& inputs, const Run& run, const Kernel* kernels,
                                    const BlockTable& blocks, uint32_t& miss) {
  const Guard guard(*this);
  const Rings rings = run.rings();
  miss = RONDO_MISS_NEW_KEY;
  for (Recording** link = &newest_; *link != nullptr;) {
    Recording* entry = *link;
    const ReplayKey& key = entry->key;
    const bool has_signature = !entry->is_forgotten && entry->membership == run.membership &&
                               key.has_signature(inputs.args);
    if (key.uses_freed_memory(blocks)) {
      if (has_signature) miss = RONDO_MISS_FREED;
      if (drop(*link)) continue;
    } else if (has_signature && (!key.serves(inputs) || key.leaves_block(inputs, blocks))) {
      miss = std::max<uint32_t>(miss, RONDO_MISS_ALIASING);
    } else if (has_signature && !(verifies_ ? key.has_budgets(rings) : key.fits(rings))) {
      miss = RONDO_MISS_HEAP;
    } else if (has_signature) {
      put_first(std::exchange(*link, entry->older));
      if (!kIsMinimal && entry->kernels != kernels) entry = copy_for(*entry, kernels);
      if (entry == nullptr) return {};
      ++entry->original->leases;
      miss = entry->obstacle;
      if (miss == RONDO_MISS_NONE && verifies_) miss = RONDO_MISS_VERIFYING;
      return {*this, entry};
    }
    link = &entry->older;
  }
  return {};
}

void RecordingCache::move_views(Recording& leased, const RunInputs& inputs, const Run& run) {
  const Guard guard(*this);
  leased.key.move_views(inputs, run, leased.calls.views);
}

// A new copy is still to be compiled. Null if there is no memory.
Recording* RecordingCache::copy_for(Recording& original, const Kernel* kernels) {
  if (original.obstacle != RONDO_MISS_NONE) return &original;
  for (Recording* copy = original.next_copy; copy != nullptr; copy = copy->next_copy) {
    if (copy->kernels == kernels) return copy;
  }
  auto* copy = allocator_.create<Recording>(allocator_, kernels);
  if (copy == nullptr || !copy->key.copy_from(original.key) ||
      !copy->calls.copy_from(original.calls, allocator_)) {
    allocator_.destroy(copy);
    return nullptr;
  }
  copy->original = &original;
  copy->next_copy = std::exchange(original.next_copy, copy);
  copy->task_count = original.task_count;
  copy->peaks = original.peaks;
  return copy;
}

void RecordingCache::give_back(Recording& recording) {
  const Guard guard(*this);
  --recording.original->leases;
  if (needs_trim_) trim();
}

// The link to the most recently used recording that could differ from this one only in addresses,
// or to null.
Recording** RecordingCache::find_earlier(const Recording& recording, Rings rings) {
  Recording** link = &newest_;
  for (; *link != nullptr; link = &(*link)->older) {
    const Recording& other = **link;
    if (other.obstacle == RONDO_MISS_NONE && !other.is_forgotten &&
        other.membership == recording.membership &&
        other.key.has_signature(recording.key.stamped_args()) && other.key.has_budgets(rings))
      break;
  }
  return link;
}

bool RecordingCache::anchor_views(Recording& recording, ReplayKey::Logged logged, const Run& run,
                                  BlockTable& blocks) {
  const Guard guard(*this);
  if (const Recording* earlier = *find_earlier(recording, run.rings())) {
    logged.earlier_key = &earlier->key;
    logged.earlier_calls = &earlier->calls;
  }
  return recording.key.set_views(logged, run, blocks, recording.obstacle);
}

void RecordingCache::add(Recording* recording, Rings rings) {
  count_bytes(*recording);
  if (recording->counted_bytes > byte_limit_) {
    allocator_.destroy(recording);
    return;
  }
  const Guard guard(*this);
  if (Recording*& earlier = *find_earlier(*recording, rings);
      recording->obstacle == RONDO_MISS_NONE && earlier != nullptr &&
      recording->key.serves_addresses_of(earlier->key))
    drop(earlier);
  put_first(recording);
  trim();
}

void RecordingCache::update(Recording& recording, uint32_t obstacle) {
  const Guard guard(*this);
  recording.obstacle = obstacle;
  count_bytes(recording);
  if (entry_bytes(*recording.original) > byte_limit_ && &recording != recording.original) {
    recording.obstacle = RONDO_MISS_TOO_LARGE;
    count_bytes(recording);
  }
  trim();
}

void RecordingCache::forget(const Recording& leased) {
  const Guard guard(*this);
  leased.original->is_forgotten = needs_trim_ = true;
}

void RecordingCache::trim() {
  needs_trim_ = false;
  uint64_t bytes = 0;
  uint32_t kept = 0;
  for (Recording** link = &newest_; *link != nullptr;) {
    const bool stays = !(*link)->is_forgotten && ++kept <= entry_limit_ &&
                       (bytes += entry_bytes(**link)) <= byte_limit_;
    if (stays || !drop(*link)) link = &(*link)->older;
  }
}

}  // namespace rondo
