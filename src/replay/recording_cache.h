// A callable's recordings, bounded in number and bytes; the least recently used goes first.
//
// A replay moves a recording's views and counts down its tasks in place, and those tasks point into
// a table of kernels. Runs that overlap have a table each, so each table gets its own copy of a
// recording. The copies make one entry with their original, which a lease keeps from being dropped.
// Only a concurrent callable's cache is locked: any other has one run at a time.
#pragma once

#include "base/mutex.h"
#include "replay/recording.h"

namespace rondo {

class RecordingCache;

// Keeps a recording in its cache. It may be empty.
class RecordingLease {
 public:
  RecordingLease() = default;
  RecordingLease(RecordingCache& cache, Recording* recording)
      : cache_(&cache), recording_(recording) {}
  RecordingLease(RecordingLease&& other) noexcept { *this = std::move(other); }
  RecordingLease& operator=(RecordingLease&& other) noexcept {
    std::swap(cache_, other.cache_);
    std::swap(recording_, other.recording_);
    return *this;
  }
  ~RecordingLease();

  [[nodiscard]] Recording* get() const { return recording_; }

 private:
  RecordingCache* cache_ = nullptr;
  Recording* recording_ = nullptr;
};

class RecordingCache {
 public:
  static constexpr uint32_t kDefaultEntries = 16;
  static constexpr uint64_t kDefaultBytes = uint64_t{512} << 20;

  explicit RecordingCache(const Allocator& allocator) : allocator_(allocator) {}
  RecordingCache(const RecordingCache&) = delete;
  RecordingCache& operator=(const RecordingCache&) = delete;
  ~RecordingCache();

  // 0 is the default. `flags` are the callable's.
  void configure(uint32_t entries, uint64_t bytes, uint32_t flags);
  [[nodiscard]] uint64_t byte_limit() const { return byte_limit_; }
  [[nodiscard]] bool verifies() const { return verifies_; }
  [[nodiscard]] bool has_private_run_data() const { return has_private_run_data_; }

  // The recording for this run. `miss` says why there is none, or why it cannot be replayed.
  RecordingLease find(const RunInputs& inputs, const Run& run, const Kernel* kernels,
                      const BlockTable& blocks, uint32_t& miss);
  void move_views(Recording& leased, const RunInputs& inputs, const Run& run);

  // As ReplayKey::set_views() for a recording that is not in the cache yet. It is compared with the
  // latest one that could differ from it only in addresses.
  [[nodiscard]] bool anchor_views(Recording& recording, ReplayKey::Logged logged, const Run& run,
                                  BlockTable& blocks);
  // Takes the recording over. Of one with an obstacle, only the key stays.
  void add(Recording* recording, Rings rings);
  // After a leased recording has been compiled, or has turned out to have this obstacle.
  // A copy for which the cache has no room gets one too.
  void update(Recording& recording, uint32_t obstacle);
  void forget(const Recording& leased);

 private:
  friend class RecordingLease;
  class Guard;

  Recording* copy_for(Recording& original, const Kernel* kernels);
  void put_first(Recording* recording) { recording->older = std::exchange(newest_, recording); }
  void give_back(Recording& recording);
  void trim();
  Recording** find_earlier(const Recording& recording, Rings rings);
  bool drop(Recording*& link);

  Allocator allocator_;
  uint32_t entry_limit_ = kDefaultEntries;
  uint64_t byte_limit_ = kDefaultBytes;
  bool verifies_ = false;
  bool has_private_run_data_ = false;
  bool is_shared_ = false;

  Mutex mutex_;  // Guards the rest, if `is_shared_`.
  Recording* newest_ = nullptr;
  bool needs_trim_ = false;  // When a lease ends.
};

inline RecordingLease::~RecordingLease() {
  if (recording_ != nullptr) cache_->give_back(*recording_);
}

}  // namespace rondo
