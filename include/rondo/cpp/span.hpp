/** @file
 * A borrowed list. */
#ifndef RONDO_CPP_SPAN_HPP
#define RONDO_CPP_SPAN_HPP

#include <rondo/cpp/error.hpp>

#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>

namespace rondo {
inline namespace v1 {

/** Consecutive elements that something else owns. As a parameter it takes a braced list, or any
 * container with `data()` and `size()`. */
template <class T>
class Span {
 public:
  /** `T` without const. */
  using value_type = typename std::remove_const<T>::type;

  Span() = default;

  /** `count` elements from `first` on. A template, so that `{0, 4}` is a list. */
  template <class U>
  Span(U* first, size_t count) : data_(first), size_(count) {}

  /** Lasts to the end of the statement that holds the list. */
  Span(const std::initializer_list<value_type>& list) : Span(list.begin(), list.size()) {}

  /** Lasts as long as the container keeps its elements. */
  template <class Container, class = typename std::enable_if<std::is_convertible<
                                 decltype(std::declval<Container&>().data()), T*>::value>::type>
  Span(Container&& container) : data_(container.data()), size_(container.size()) {}

  /** The first element. */
  T* data() const { return data_; }
  /** The number of elements. */
  size_t size() const { return size_; }
  /** Whether there are none. */
  bool empty() const { return size_ == 0; }
  /** For range-based loops. */
  T* begin() const { return data_; }
  /** For range-based loops. */
  T* end() const { return data_ + size_; }
  /** Unchecked. */
  T& operator[](size_t index) const { return data_[index]; }
  /** A copy that owns its elements. */
  std::vector<value_type> to_vector() const { return std::vector<value_type>(begin(), end()); }

 private:
  T* data_ = nullptr;
  size_t size_ = 0;
};

/** Extents, offsets or indices, one for each dimension. */
using Shape = Span<const int64_t>;

/** @cond */
namespace detail {

// Saturates, so that the runtime refuses a list that is too long.
template <class List>
uint32_t count_of(const List& list) {
  return list.size() < UINT32_MAX ? static_cast<uint32_t>(list.size()) : UINT32_MAX;
}

inline std::string describe(Shape shape) {
  std::string text;
  for (const int64_t extent : shape) text += (text.empty() ? "" : ", ") + decimal(extent);
  return "[" + text + "]";
}

}  // namespace detail
/** @endcond */

}  // namespace v1
}  // namespace rondo

#endif
