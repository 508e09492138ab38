/** @file
 * Views whose element type is known to the compiler. */
#ifndef RONDO_CPP_VIEW_HPP
#define RONDO_CPP_VIEW_HPP

#include <rondo/cpp/tensor.hpp>

namespace rondo {
inline namespace v1 {

/** @cond */
namespace detail {

template <class Container>
using ElementOf = typename std::remove_pointer<decltype(std::declval<Container&>().data())>::type;

struct Unchecked {};

}  // namespace detail
/** @endcond */

/** A Tensor of `T`, which is read-only if `T` is const. Indexing it checks nothing. */
template <class T>
class View : public Tensor {
 public:
  /** Throws unless the tensor holds `T`, and may be written if `T` is not const. */
  View(const Tensor& tensor) : View(tensor.raw(), detail::Unchecked()) {
    (void)tensor.address<T>();
  }

  /** Adds const. */
  template <class U, typename std::enable_if<std::is_same<const U, T>::value, int>::type = 0>
  View(const View<U>& view) : View(view.raw(), detail::Unchecked()) {}

  /** A view cannot lose its const, or change its type. */
  template <class U, typename std::enable_if<!std::is_same<const U, T>::value, int>::type = 0>
  View(const View<U>& view) = delete;

  /** @cond */
  View(const rondo_tensor& of_type, detail::Unchecked /*tag*/) : Tensor(of_type) {
    if (std::is_const<T>::value) forbid_writes();
  }
  /** @endcond */

  /** The element at one index for each dimension. */
  template <class... Indices>
  T& operator()(Indices... indices) const {
    const int64_t index[] = {static_cast<int64_t>(indices)..., 0};
    int64_t offset = 0;
    for (size_t dim = 0; dim != sizeof...(Indices); ++dim)
      offset += index[dim] * raw().strides[dim];
    return address()[offset];
  }

  /** The element at index 0, ..., 0, in whichever memory the view lies. */
  T* address() const { return static_cast<T*>(raw().data); }

  /** All elements of a contiguous view. Throws for any other. */
  Span<T> elements() const { return Tensor::elements<T>(); }

  /** As Tensor::slice(). */
  RONDO_CPP_INLINE View slice(uint32_t dim, int64_t start, int64_t stop, int64_t step = 1) const {
    View part = *this;
    narrow(part, dim, start, stop, step, sizeof(T));
    return part;
  }

  /** As Tensor::view(). */
  RONDO_CPP_INLINE View view(Shape offsets, Shape extents) const {
    View box = *this;
    narrow(box, offsets, extents, sizeof(T));
    return box;
  }

  /** As Tensor::transpose(). */
  View transpose(uint32_t dim_a = 0, uint32_t dim_b = 1) const {
    return {Tensor::transpose(dim_a, dim_b).raw(), detail::Unchecked()};
  }

  /** As Tensor::reshape(). */
  View reshape(Shape extents) const {
    return {Tensor::reshape(extents).raw(), detail::Unchecked()};
  }
};

/** A row-major view of the elements from `first` on. */
template <class T>
View<T> view_of(T* first, Shape shape) {
  return Tensor(first, shape);
}

/** All of a container, such as a vector, in one dimension. */
template <class Container>
View<detail::ElementOf<Container>> view_of(Container& container) {
  return Tensor(container);
}

/** All of a container under a shape that has as many elements. */
template <class Container>
View<detail::ElementOf<Container>> view_of(Container& container, Shape shape) {
  return Tensor(container, shape);
}

}  // namespace v1
}  // namespace rondo

#endif
