// A callable's recordings, bounded in number and bytes; the least recently used goes first. Used
// only by the thread that has the worker's turn.
#pragma once

#include "replay/recording.h"
#include "replay/recording_log.h"

namespace rondo {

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

  // The entry for this run, or null with the reason in `miss`.
  Recording* find(const RunInputs& inputs, Membership membership, Rings rings,
                  const BlockTable& blocks, uint32_t& miss);

  // Before the run that is to be logged, since its orchestration may change the caller's arguments.
  // Null if there is no memory for it; else it goes to store() or discard().
  Recording* begin(const RunInputs& inputs, Rings rings);

  // That run, once it has succeeded.
  struct LoggedRun {
    const RecordingLog& log;
    const KernelTable& table;
    GraphPlacement* placement;  // Or null.
    const Run& run;
    bool used_run_data;
  };
  // Returns what kept it from being recorded, or RONDO_MISS_NONE.
  uint32_t store(Recording* recording, const LoggedRun& logged, Scheduler& scheduler,
                 BlockTable& blocks);
  void forget_newest() { drop(newest_); }  // The entry that find() has just given.
  void discard(Recording* recording) const { allocator_.destroy(recording); }

 private:
  LogResult complete(Recording& recording, const LoggedRun& logged, Scheduler& scheduler,
                     BlockTable& blocks);
  Recording** find_earlier(const Recording& recording, Rings rings);
  void drop(Recording*& link) const { discard(std::exchange(link, link->older)); }

  Allocator allocator_;
  Recording* newest_ = nullptr;
  uint32_t entry_limit_ = kDefaultEntries;
  uint64_t byte_limit_ = kDefaultBytes;
  bool verifies_ = false;
  bool has_private_run_data_ = false;
};

}  // namespace rondo
