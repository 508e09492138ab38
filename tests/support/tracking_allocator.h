// A rondo_allocator that hands out dirty memory, keeps accounts, and refuses when told to.
#pragma once

#include <rondo/rondo.h>

#include <atomic>
#include <map>
#include <mutex>

namespace harness {

class TrackingAllocator {
 public:
  const rondo_allocator* hooks() const { return &hooks_; }

  // Refuses `count` requests, starting with the one that has `first` before it.
  void refuse(uint64_t first, uint64_t count);

  uint64_t request_count() const { return request_count_; }
  uint64_t refusal_count() const { return refusal_count_; }
  uint64_t live_bytes() const { return live_bytes_; }
  uint64_t peak_bytes() const { return peak_bytes_; }

  // Every block has come back, once, with the size that it was asked for.
  bool balanced() const;

 private:
  static void* allocate(void* context, size_t bytes, size_t alignment);
  static void deallocate(void* context, void* memory, size_t bytes);

  rondo_allocator hooks_{allocate, deallocate, this};
  std::atomic<uint64_t> request_count_ = 0;
  std::atomic<uint64_t> refusal_count_ = 0;
  std::atomic<uint64_t> live_bytes_ = 0;
  std::atomic<uint64_t> peak_bytes_ = 0;

  mutable std::mutex lock_;  // Guards the rest.
  std::map<void*, size_t> blocks_;
  uint64_t first_refused_ = 0;
  uint64_t refused_count_ = 0;
  bool misused_ = false;
};

}  // namespace harness
