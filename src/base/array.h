// Containers of plain data over an Allocator.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>
#include <type_traits>

#include "base/allocator.h"
#include "base/checked.h"

namespace rondo {

// The part of an Array that does not depend on its type, which keeps the code of each one small.
class RawArray {
 protected:
  [[gnu::noinline]] void release(size_t element_bytes) {
    allocator_.deallocate(std::exchange(data_, nullptr), std::exchange(size_, 0) * element_bytes);
  }

  [[gnu::noinline]] bool replace(const Allocator& allocator, uint64_t size, size_t element_bytes) {
    release(element_bytes);
    if (size == 0) return true;
    allocator_ = allocator;
    data_ = allocator.allocate(saturating_multiply(size, element_bytes));
    size_ = data_ == nullptr ? 0 : static_cast<size_t>(size);
    return data_ != nullptr;
  }

  [[gnu::noinline]] void take(RawArray& other, size_t element_bytes) {
    if (&other == this) return;
    release(element_bytes);
    data_ = std::exchange(other.data_, nullptr);
    size_ = std::exchange(other.size_, 0);
    allocator_ = other.allocator_;
  }

  void* data_ = nullptr;
  size_t size_ = 0;
  Allocator allocator_;
};

// A block of fixed size.
// NOLINTBEGIN(bugprone-sizeof-expression): T may be a pointer.
template <class T>
class Array : private RawArray {
  static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= kCacheLine);

 public:
  Array() = default;
  Array(Array&& other) noexcept { take(other, sizeof(T)); }
  Array& operator=(Array&& other) noexcept {
    take(other, sizeof(T));
    return *this;
  }
  ~Array() { release(sizeof(T)); }

  // Replaces the block, leaving the new one untouched so that unused pages never become resident.
  // On failure the array is empty.
  [[nodiscard]] bool reserve(const Allocator& allocator, uint64_t size) {
    return replace(allocator, size, sizeof(T));
  }

  // The same, with every element value-initialised.
  [[nodiscard]] bool create(const Allocator& allocator, uint64_t size) {
    if (!reserve(allocator, size)) return false;
    std::uninitialized_value_construct_n(data(), size_);
    return true;
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(data_); }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t bytes() const { return size_ * sizeof(T); }
  [[nodiscard]] T* begin() const { return data(); }
  [[nodiscard]] T* end() const { return data() + size_; }
  T& operator[](size_t index) const { return data()[index]; }
};
// NOLINTEND(bugprone-sizeof-expression)

// A list that grows by doubling. Not for use while a streamed run is under way.
template <class T>
class Vector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit Vector(const Allocator& allocator) : allocator_(allocator) {}

  [[nodiscard]] bool reserve(size_t capacity) {
    if (capacity <= block_.size()) [[likely]]
      return true;
    Array<T> larger;
    if (!larger.reserve(allocator_, std::max({capacity, 2 * block_.size(), size_t{4}})))
      return false;
    std::copy_n(block_.data(), size_, larger.data());
    block_ = std::move(larger);
    return true;
  }

  [[nodiscard]] bool push(const T& value) {
    if (!reserve(size_ + 1)) return false;
    block_[size_++] = value;
    return true;
  }

  [[nodiscard]] bool append(std::span<const T> values) {
    if (!reserve(size_ + values.size())) return false;
    for (const T& value : values) block_[size_++] = value;
    return true;
  }

  // Shortens the list, or takes in reserved elements as they are.
  void truncate(size_t size) { size_ = size; }

  [[nodiscard]] T* data() const { return block_.data(); }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t capacity() const { return block_.size(); }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] size_t bytes() const { return size_ * sizeof(T); }
  [[nodiscard]] T* begin() const { return block_.data(); }
  [[nodiscard]] T* end() const { return block_.data() + size_; }
  [[nodiscard]] T& back() const { return block_[size_ - 1]; }
  T& operator[](size_t index) const { return block_[index]; }

 private:
  Array<T> block_;
  size_t size_ = 0;
  Allocator allocator_;
};

// Owns a terminated copy of `text`; null copies as "".
[[nodiscard]] inline bool copy_text(const Allocator& allocator, const char* text,
                                    Array<char>& out) {
  if (text == nullptr) text = "";
  if (!out.reserve(allocator, std::strlen(text) + 1)) return false;
  std::memcpy(out.data(), text, out.size());
  return true;
}

}  // namespace rondo
