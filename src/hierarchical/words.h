// Messages between a worker and its children are 64-bit words. Both ends are the same build.
#pragma once

#include <rondo/call_config.h>
#include <rondo/tensor.h>

#include <algorithm>
#include <cstring>
#include <span>

namespace rondo {

// The longest text in a message: a path, or a name.
constexpr size_t kMaxTextBytes = 4095;
constexpr size_t kMaxTextWords = 2 + kMaxTextBytes / sizeof(uint64_t);
constexpr size_t kMaxConfigWords = 16 + RONDO_MAX_SCALARS + 2 * kMaxTextWords;

// Callers size the buffer for the longest that they could write.
class WordWriter {
 public:
  explicit WordWriter(uint64_t* words) : begin_(words), at_(words) {}

  void put(uint64_t word) { *at_++ = word; }
  void put(const uint64_t* words, size_t count) { at_ = std::copy_n(words, count, at_); }
  void put_text(const char* text);                   // It may be null.
  void put_config(const rondo_call_config& config);  // All but its token.
  void put_view(const rondo_tensor& view, uint32_t access, uint64_t place);

  [[nodiscard]] size_t size() const { return static_cast<size_t>(at_ - begin_); }

 private:
  uint64_t* begin_;
  uint64_t* at_;
};

// What it returns points into the words.
class WordReader {
 public:
  explicit WordReader(const uint64_t* words) : at_(words) {}

  uint64_t get() { return *at_++; }
  const uint64_t* get(size_t count) { return (at_ += count) - count; }
  const char* get_text();
  rondo_call_config get_config();
  // Returns the access. The view's `data` holds the place.
  uint32_t get_view(rondo_tensor& view);

 private:
  const uint64_t* at_;
};

}  // namespace rondo
