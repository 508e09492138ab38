// The memory of one space that holds copies of views from others.
//
// It grows in chunks as runs need them, and keeps them, so a warm run allocates nothing and a
// recording's addresses stay good. A block may be given back while tasks still use it: they and its
// next users name the same bytes, so inference orders them. That edge is a cost, so the search for
// room goes on from the last block, and reuses memory as late as it can.
#pragma once

#include "base/array.h"

namespace rondo {

class BufferPool {
 public:
  static constexpr uint64_t kAlignment = 256;

  // `source` gives the chunks, of `limit` bytes at most in all.
  BufferPool(const Allocator& allocator, const Allocator& source, uint64_t limit)
      : source_(source), limit_(limit & ~(kAlignment - 1)), chunks_(allocator), gaps_(allocator) {}
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;
  ~BufferPool() { release_chunks(); }

  [[nodiscard]] uint64_t limit() const { return limit_; }
  [[nodiscard]] uint64_t size() const { return size_; }

  // Takes every block back.
  void reset();
  // The address of a block, or 0 if no gap is large enough. `bytes` is aligned, and not 0.
  uint64_t take(uint64_t bytes);
  void give_back(uint64_t address, uint64_t bytes);

  // Adds a chunk with room for `bytes`, and mostly for more.
  [[nodiscard]] bool grow(uint64_t bytes);
  // No task may be using them.
  void release_chunks();

 private:
  struct Range {
    uint64_t begin;
    uint64_t end;
  };

  [[nodiscard]] bool begins_a_chunk(uint64_t address) const;

  Allocator source_;
  uint64_t limit_;
  uint64_t size_ = 0;
  uint64_t next_ = 0;  // The end of the last block taken.
  size_t block_count_ = 0;
  Vector<Range> chunks_;  // By address, as the gaps are.
  Vector<Range> gaps_;    // With room for one more than there are blocks, in each chunk.
};

}  // namespace rondo
