/** @file
 * The arguments of runs and tasks, as given and as received. */
#ifndef RONDO_CPP_ARGS_HPP
#define RONDO_CPP_ARGS_HPP

#include <rondo/cpp/tensor.hpp>

#include <cstring>

namespace rondo {
inline namespace v1 {

/** @cond */
namespace detail {

template <class T>
using IfNumber =
    typename std::enable_if<std::is_arithmetic<T>::value || std::is_enum<T>::value>::type;

template <class T>
uint64_t to_bits(T number, std::true_type /*is_floating*/) {
  const double wide = static_cast<double>(number);
  uint64_t bits = 0;
  std::memcpy(&bits, &wide, sizeof bits);
  return bits;
}

template <class T>
uint64_t to_bits(T number, std::false_type /*is_floating*/) {
  return static_cast<uint64_t>(number);
}

template <class T>
T from_bits(uint64_t bits) {
  typename std::conditional<std::is_floating_point<T>::value, double, uint64_t>::type wide;
  std::memcpy(&wide, &bits, sizeof wide);
  return static_cast<T>(wide);
}

inline void check_index(const char* noun, size_t index, uint32_t count) {
  if (index >= count)
    throw Error(RONDO_INVALID_ARGUMENT, noun + (" " + decimal(static_cast<int64_t>(index))) +
                                            " was asked for, of " + decimal(count) + " given");
}

class PackedArgs;

}  // namespace detail
/** @endcond */

/** The 64 bits that stand for a number: those of a double, or of an integer. */
template <class T, class = detail::IfNumber<T>>
uint64_t scalar_bits(T number) {
  return detail::to_bits(number, std::is_floating_point<T>());
}

/** A view with its access, or a scalar. The two kinds are numbered apart, each from 0. */
class Arg {
 public:
  /** `access` is such as RONDO_IN. */
  Arg(const Tensor& tensor, uint32_t access) : tensor_(tensor.raw()), access_(access) {}

  /** A scalar. */
  template <class T, class = detail::IfNumber<T>>
  Arg(T number) : scalar_(scalar_bits(number)), is_scalar_(true) {}

 private:
  friend class detail::PackedArgs;
  /** @cond */
  union {
    rondo_tensor tensor_;
    uint64_t scalar_;
  };
  /** @endcond */
  uint32_t access_ = 0;
  bool is_scalar_ = false;
};

/** Read. */
inline Arg in(const Tensor& tensor) { return {tensor, RONDO_IN}; }
/** Every element is written, and none is read first. */
inline Arg out(const Tensor& tensor) { return {tensor, RONDO_OUT}; }
/** Read and written. */
inline Arg inout(const Tensor& tensor) { return {tensor, RONDO_INOUT}; }
/** Passed and kept alive, but orders nothing. */
inline Arg no_dep(const Tensor& tensor) { return {tensor, RONDO_NO_DEP}; }

/** Arguments to give, such as `{in(a), out(b), 0.5}`. */
using ArgList = Span<const Arg>;

/** The arguments that an orchestration or kernel received. They last until it returns. */
class Args {
 public:
  /** Borrows the C surface's lists. */
  explicit Args(const rondo_args& raw) : raw_(raw) {}

  /** The number of views. */
  uint32_t tensor_count() const { return raw_.tensor_count; }
  /** The number of scalars. */
  uint32_t scalar_count() const { return raw_.scalar_count; }

  /** A view. */
  Tensor tensor(size_t index) const {
    detail::check_index("tensor", index, raw_.tensor_count);
    return Tensor(*raw_.tensors[index].tensor);
  }

  /** A scalar. Read it as floating-point exactly if it was given so. */
  template <class T>
  T scalar(size_t index) const {
    detail::check_index("scalar", index, raw_.scalar_count);
    return detail::from_bits<T>(raw_.scalars[index]);
  }

 private:
  rondo_args raw_;
};

/** @cond */
namespace detail {

// An ArgList as the C surface takes it. It points into the list, and allocates nothing.
class PackedArgs {
 public:
  explicit PackedArgs(ArgList list) {
    for (const Arg& arg : list) {
      if (arg.is_scalar_ ? scalar_count_ == RONDO_MAX_SCALARS : tensor_count_ == RONDO_MAX_TENSORS)
        throw Error(RONDO_INVALID_ARGUMENT, "more than " + decimal(RONDO_MAX_TENSORS) +
                                                " tensors or " + decimal(RONDO_MAX_SCALARS) +
                                                " scalars were given");
      if (arg.is_scalar_) {
        scalars_[scalar_count_++] = arg.scalar_;
      } else {
        tensors_[tensor_count_++] = rondo_arg{&arg.tensor_, arg.access_, 0};
      }
    }
  }

  rondo_args raw() const { return {tensors_, scalars_, tensor_count_, scalar_count_}; }

 private:
  rondo_arg tensors_[RONDO_MAX_TENSORS];
  uint64_t scalars_[RONDO_MAX_SCALARS];
  uint32_t tensor_count_ = 0;
  uint32_t scalar_count_ = 0;
};

}  // namespace detail
/** @endcond */

}  // namespace v1
}  // namespace rondo

#endif
