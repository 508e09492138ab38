/** @file
 * Typed access to views of memory. */
#ifndef RONDO_CPP_TENSOR_HPP
#define RONDO_CPP_TENSOR_HPP

#include <rondo/tensor.h>

#include <rondo/cpp/span.hpp>

#include <complex>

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
template <>
struct DTypeOf<std::complex<float>> : std::integral_constant<uint32_t, RONDO_C64> {};
template <>
struct DTypeOf<std::complex<double>> : std::integral_constant<uint32_t, RONDO_C128> {};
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
  RONDO_CPP_INLINE Tensor(T* first, Shape shape) {
    void* address = const_cast<typename std::remove_const<T>::type*>(first);
    if (!std::is_arithmetic<T>::value || !wrap_few(address, dtype_of<T>(), shape))
      raw_ = wrapped_by_runtime(address, dtype_of<T>(), shape);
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
  /** 0 for this process; n for the memory of device or child n - 1, which data() refuses. */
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
    T* first = address<T>();
    if (raw_.space != 0) refuse("reach a device's or child's memory under");
    return first;
  }

  /** The same in whichever memory the view lies, for a stream kernel to pass to its device. */
  template <class T>
  T* address() const {
    if (dtype_of<T>() != raw_.dtype) refuse("read another dtype from");
    if (is_read_only() && !std::is_const<T>::value) refuse("write to");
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
  RONDO_CPP_INLINE Tensor slice(uint32_t dim, int64_t start, int64_t stop, int64_t step = 1) const {
    Tensor part = *this;
    narrow(part, dim, start, stop, step, element_bytes());
    return part;
  }

  /** The box of `extents` that starts at `offsets`. */
  RONDO_CPP_INLINE Tensor view(Shape offsets, Shape extents) const {
    Tensor box = *this;
    narrow(box, offsets, extents, element_bytes());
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
    guarded.forbid_writes();
    return guarded;
  }

 protected:
  /** @cond */
  void forbid_writes() { raw_.flags |= RONDO_TENSOR_READ_ONLY; }

  // These two do to a copy as rondo_tensor_slice() and rondo_tensor_view() would. An orchestration
  // slices several views for each task, so they call nothing that returns, and let no address
  // escape: the compiler can then keep all in registers.
  RONDO_CPP_INLINE void narrow(Tensor& part, uint32_t dim, int64_t start, int64_t stop,
                               int64_t step, size_t element) const {
    if (dim >= raw_.ndim || dim >= RONDO_MAX_DIMS) refuse_slice(raw_, dim, start, stop, step);
    const int64_t extent = raw_.shape[dim];
    const int64_t first = step > 0 ? start : stop;
    const int64_t last = step > 0 ? stop : start;
    const int64_t lowest = step > 0 ? 0 : -1;
    if (step == 0 || first < lowest || last > extent + lowest)
      refuse_slice(raw_, dim, start, stop, step);
    if (RONDO_CPP_RARELY(first >= last)) {
      if (last < lowest || first > extent + lowest) refuse_slice(raw_, dim, start, stop, step);
      part.raw_.shape[dim] = 0;
      return;
    }
    part.raw_.shape[dim] = (last - first - 1) / step * (step > 0 ? 1 : -1) + 1;
    part.raw_.data = address_after(offset_of(dim, start) * element);
    if (step != 1) {
      part.raw_.strides[dim] = static_cast<int64_t>(static_cast<uint64_t>(raw_.strides[dim]) *
                                                    static_cast<uint64_t>(step));
    }
  }

  RONDO_CPP_INLINE void narrow(Tensor& box, Shape offsets, Shape extents, size_t element) const {
    const size_t count = offsets.size();
    if (count != raw_.ndim || extents.size() != count || count > RONDO_MAX_DIMS)
      refuse("find a box with another number of dimensions in");
    uintptr_t offset = 0;
    RONDO_CPP_UNROLL
    for (uint32_t dim = 0; dim < count; ++dim) {
      const int64_t start = offsets[dim];
      const int64_t extent = extents[dim];
      if (RONDO_CPP_RARELY(extent <= 0)) element = 0;  // An empty view keeps its address.
      if (start < 0 || extent < 0 || extent > raw_.shape[dim] - start)
        refuse_box(raw_, dim, start, extent);
      offset += offset_of(dim, start);
      box.raw_.shape[dim] = extent;
    }
    box.raw_.data = address_after(offset * element);
  }
  /** @endcond */

 private:
  // A recursion wraps a variable for each task, so that case needs no call of the runtime.
  RONDO_CPP_INLINE bool wrap_few(void* address, uint32_t dtype, Shape shape) {
    if (address == nullptr || shape.size() > 1) return false;
    const int64_t extent = shape.empty() ? 0 : shape[0];
    // Field by field, since GCC would clear the whole with an instruction that is slow to start.
    raw_.data = address;
#if UINTPTR_MAX == UINT32_MAX
    raw_.data_padding = 0;
#endif
    raw_.dtype = dtype;
    raw_.ndim = static_cast<uint32_t>(shape.size());
    RONDO_CPP_UNROLL
    for (uint32_t dim = 0; dim < RONDO_MAX_DIMS; ++dim) {
      raw_.shape[dim] = dim == 0 ? extent : 0;
      raw_.strides[dim] = dim < raw_.ndim ? 1 : 0;
    }
    raw_.origin = 0;
    raw_.space = 0;
    raw_.flags = 0;
    return shape.empty() || (extent > 0 && extent <= INT16_MAX);
  }

  RONDO_CPP_NOINLINE static rondo_tensor wrapped_by_runtime(void* address, uint32_t dtype,
                                                            Shape shape) {
    rondo_tensor raw;
    if (rondo_tensor_wrap(&raw, address, dtype, detail::count_of(shape), shape.data()))
      throw Error(RONDO_INVALID_ARGUMENT, "cannot view that address as " + detail::describe(shape));
    return raw;
  }

  size_t element_bytes() const { return (raw_.dtype >> 8U & 255U) * (raw_.dtype >> 16U) / 8; }

  // Unsigned, since the strides of an empty view may be anything.
  uintptr_t offset_of(uint32_t dim, int64_t index) const {
    return static_cast<uintptr_t>(index) * static_cast<uintptr_t>(raw_.strides[dim]);
  }
  void* address_after(uintptr_t bytes) const {
    return reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(raw_.data) + bytes);
  }

  [[noreturn]] RONDO_CPP_COLD static void refuse_slice(rondo_tensor whole, uint32_t dim,
                                                       int64_t start, int64_t stop, int64_t step) {
    Tensor(whole).refuse("slice dimension " + detail::decimal(dim) + " by " +
                         detail::describe({start, stop, step}) + " in");
  }

  [[noreturn]] RONDO_CPP_COLD static void refuse_box(rondo_tensor whole, uint32_t dim,
                                                     int64_t start, int64_t extent) {
    Tensor(whole).refuse("find a box of extent " + detail::decimal(extent) + " at " +
                         detail::decimal(start) + " in dimension " + detail::decimal(dim) + " of");
  }

  // It takes a copy, so that the view's own address does not escape.
  [[noreturn]] RONDO_CPP_COLD static void refuse(const char* action, rondo_tensor view) {
    Tensor(view).refuse(std::string(action));
  }
  [[noreturn]] RONDO_CPP_INLINE void refuse(const char* action) const { refuse(action, raw_); }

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
