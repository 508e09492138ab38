/** @file
 * Typed access to views of memory. */
#ifndef RONDO_CPP_TENSOR_HPP
#define RONDO_CPP_TENSOR_HPP

#include <rondo/tensor.h>

#include <rondo/cpp/span.hpp>

namespace rondo {
inline namespace v1 {

/** The dtype of `T`, as `value`. Specialise it for a type of your own, such as a half. */
template <class T, class = void>
struct DTypeOf;

/** @cond */
template <class T>
struct DTypeOf<T, typename std::enable_if<std::is_arithmetic<T>::value>::type>
    : std::integral_constant<uint32_t, (std::is_same<T, bool>::value       ? 6U
                                        : std::is_floating_point<T>::value ? 2U
                                        : std::is_unsigned<T>::value       ? 1U
                                                                           : 0U) |
                                           (sizeof(T) * 8U) << 8U | 1U << 16U> {};
/** @endcond */

/** Such as RONDO_F32 for `float` or `const float`. */
template <class T>
constexpr uint32_t dtype_of() {
  return DTypeOf<typename std::remove_cv<T>::type>::value;
}

/** A view of memory that it does not own. Whatever does not fit throws Error. */
class Tensor {
 public:
  /** A view that is refused everywhere. */
  Tensor() : raw_() {}

  /** The same view as the C surface's. */
  explicit Tensor(const rondo_tensor& raw) : raw_(raw) {}

  /** A row-major view, which is read-only if `T` is const. */
  template <class T>
  Tensor(T* first, Shape shape) {
    void* address = const_cast<typename std::remove_const<T>::type*>(first);
    if (rondo_tensor_wrap(&raw_, address, dtype_of<T>(), detail::count_of(shape), shape.data()))
      throw Error(RONDO_INVALID_ARGUMENT, "cannot view that address as " + detail::describe(shape));
    if (std::is_const<T>::value) raw_.flags |= RONDO_TENSOR_READ_ONLY;
  }

  /** All of a container, such as a vector, in one dimension. */
  template <class Container, class = decltype(std::declval<Container&>().data())>
  explicit Tensor(Container& container)
      : Tensor(container.data(), {static_cast<int64_t>(container.size())}) {}

  /** All of a container under a shape that has as many elements. */
  template <class Container, class = decltype(std::declval<Container&>().data())>
  Tensor(Container& container, Shape shape) : Tensor(Tensor(container).reshape(shape)) {}

  /** Such as RONDO_F32. */
  uint32_t dtype() const { return raw_.dtype; }
  /** The number of dimensions. */
  uint32_t ndim() const { return raw_.ndim; }
  /** The extents; they last as long as this object. */
  Shape shape() const { return {&raw_.shape[0], raw_.ndim}; }
  /** In elements; they last as long as this object. */
  Shape strides() const { return {&raw_.strides[0], raw_.ndim}; }
  /** 0 for this process, and n for the own memory of child n - 1, which data() refuses. */
  uint32_t space() const { return raw_.space; }
  /** Whether writing through the view is refused. */
  bool is_read_only() const { return (raw_.flags & RONDO_TENSOR_READ_ONLY) != 0; }
  /** For the C surface. */
  const rondo_tensor& raw() const { return raw_; }

  /** The number of elements. */
  int64_t size() const {
    uint64_t count = 1;  // Unsigned: the other extents of an empty view may overflow.
    for (const int64_t extent : shape()) count *= static_cast<uint64_t>(extent);
    return static_cast<int64_t>(count);
  }

  /** Whether the elements are row-major with no gaps. */
  bool is_contiguous() const {
    if (size() == 0) return true;
    int64_t stride = 1;
    for (uint32_t dim = raw_.ndim; dim-- > 0; stride *= raw_.shape[dim]) {
      if (raw_.shape[dim] != 1 && raw_.strides[dim] != stride) return false;
    }
    return true;
  }

  /** The element at index 0, ..., 0. `T` must match the dtype, and be const if the view is
   * read-only. */
  template <class T>
  T* data() const {
    if (dtype_of<T>() != raw_.dtype) refuse("read another dtype from");
    if (is_read_only() && !std::is_const<T>::value) refuse("write to");
    if (raw_.space != 0) refuse("reach the child's memory under");
    return static_cast<T*>(raw_.data);
  }

  /** All elements of a contiguous view, under the rules of data(). */
  template <class T>
  Span<T> elements() const {
    if (!is_contiguous()) refuse("list the scattered elements of");
    return {data<T>(), static_cast<size_t>(size())};
  }

  /** One element of any view, with its bounds checked, under the rules of data(). */
  template <class T>
  T& at(Shape index) const {
    bool inside = index.size() == raw_.ndim;
    int64_t offset = 0;
    for (uint32_t dim = 0; inside && dim < raw_.ndim; ++dim) {
      inside = index[dim] >= 0 && index[dim] < raw_.shape[dim];
      if (inside) offset += index[dim] * raw_.strides[dim];
    }
    if (!inside) refuse("find element " + detail::describe(index) + " in");
    return data<T>()[offset];
  }

  /** As rondo_tensor_slice(). */
  Tensor slice(uint32_t dim, int64_t start, int64_t stop, int64_t step = 1) const {
    Tensor part;
    if (rondo_tensor_slice(&part.raw_, &raw_, dim, start, stop, step))
      refuse("slice dimension " + detail::decimal(dim) + " by " +
             detail::describe({start, stop, step}) + " in");
    return part;
  }

  /** The box of `extents` that starts at `offsets`. */
  Tensor view(Shape offsets, Shape extents) const {
    Tensor box;
    if (offsets.size() != raw_.ndim || extents.size() != raw_.ndim ||
        rondo_tensor_view(&box.raw_, &raw_, offsets.data(), extents.data()))
      refuse("find the box " + detail::describe(extents) + " at " + detail::describe(offsets) +
             " in");
    return box;
  }

  /** The view with two dimensions exchanged. */
  Tensor transpose(uint32_t dim_a = 0, uint32_t dim_b = 1) const {
    Tensor turned;
    if (rondo_tensor_transpose(&turned.raw_, &raw_, dim_a, dim_b))
      refuse("exchange dimensions " + detail::describe({dim_a, dim_b}) + " of");
    return turned;
  }

  /** The same elements under another shape, if that needs no copy. */
  Tensor reshape(Shape extents) const {
    Tensor reshaped;
    if (rondo_tensor_reshape(&reshaped.raw_, &raw_, detail::count_of(extents), extents.data()))
      refuse("give the shape " + detail::describe(extents) + " to");
    return reshaped;
  }

  /** The same view, refusing writes. */
  Tensor read_only() const {
    Tensor guarded = *this;
    guarded.raw_.flags |= RONDO_TENSOR_READ_ONLY;
    return guarded;
  }

 private:
  [[noreturn]] void refuse(const std::string& action) const {
    throw Error(RONDO_INVALID_ARGUMENT, "cannot " + action +
                                            (is_read_only() ? " a read-only" : " a") +
                                            " view of shape " + detail::describe(shape()));
  }

  rondo_tensor raw_;
};

}  // namespace v1
}  // namespace rondo

#endif
