/** @file
 * The arguments of runs and tasks, as given and as received. */
#ifndef RONDO_CPP_ARGS_HPP
#define RONDO_CPP_ARGS_HPP

#include <rondo/cpp/scalar.hpp>
#include <rondo/cpp/view.hpp>

namespace rondo {
inline namespace v1 {

/** @cond */
namespace detail {

[[noreturn]] RONDO_CPP_COLD inline void refuse_index(const char* noun, size_t index,
                                                     uint32_t count) {
  throw Error(RONDO_INVALID_ARGUMENT, noun + (" " + decimal(static_cast<int64_t>(index))) +
                                          " was asked for, of " + decimal(count) + " given");
}

inline void check_index(const char* noun, size_t index, uint32_t count) {
  if (index >= count) refuse_index(noun, index, count);
}

class PackedArgs;

}  // namespace detail
/** @endcond */

/** A view with its access, or a scalar. The two kinds are numbered apart, each from 0. */
class Arg {
 public:
  /** `access` is such as RONDO_IN. */
  Arg(const Tensor& tensor, uint32_t access) : tensor_(tensor.raw()), access_(access) {}

  /** A scalar. */
  template <class T, class = detail::IfNumber<T>>
  Arg(T number) : scalar_(scalar_bits(number)), is_scalar_(true), kind_(detail::kind_of(number)) {}

  /** A view as the C surface takes it, pointing into this object. Throws for a scalar. */
  rondo_arg raw() const {
    if (is_scalar_)
      detail::throw_status(RONDO_INVALID_ARGUMENT, "a lambda must capture its numbers");
    return {&tensor_, access_, 0};
  }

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
  detail::Kind kind_ = detail::Kind::unknown;
};

/** A View with its access. A lambda that is submitted with it takes a `View<T>`. */
template <class T>
class ViewArg : public Arg {
 public:
  /** `access` is such as RONDO_IN. */
  template <class U, class = typename std::enable_if<std::is_same<U, T>::value ||
                                                     std::is_same<const U, T>::value>::type>
  ViewArg(const View<U>& view, uint32_t access) : Arg(view, access) {}
};

/** Read. */
inline Arg in(const Tensor& tensor) { return {tensor, RONDO_IN}; }
/** Every element is written, and none is read first. */
inline Arg out(const Tensor& tensor) { return {tensor, RONDO_OUT}; }
/** Read and written. */
inline Arg inout(const Tensor& tensor) { return {tensor, RONDO_INOUT}; }
/** Passed and kept alive, but orders nothing. */
inline Arg no_dep(const Tensor& tensor) { return {tensor, RONDO_NO_DEP}; }

/** Read, and so given to a lambda as a view of const. */
template <class T>
ViewArg<const T> in(const View<T>& view) {
  return {view, RONDO_IN};
}
/** Every element is written, and none is read first. */
template <class T>
ViewArg<T> out(const View<T>& view) {
  static_assert(!std::is_const<T>::value, "a view of const cannot be written");
  return {view, RONDO_OUT};
}
/** Read and written. */
template <class T>
ViewArg<T> inout(const View<T>& view) {
  static_assert(!std::is_const<T>::value, "a view of const cannot be written");
  return {view, RONDO_INOUT};
}
/** Passed and kept alive, but orders nothing. */
template <class T>
ViewArg<T> no_dep(const View<T>& view) {
  return {view, RONDO_NO_DEP | (std::is_const<T>::value ? uint32_t{RONDO_IN} : 0U)};
}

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
  uint32_t scalar_count() const { return detail::count_scalars(raw_.scalars, raw_.scalar_count); }

  /** A view. */
  Tensor tensor(size_t index) const {
    detail::check_index("tensor", index, raw_.tensor_count);
    return Tensor(*raw_.tensors[index].tensor);
  }

  /** A scalar, converted to `T`. Throws if `T` is an integer type that cannot hold it. */
  template <class T>
  T scalar(size_t index) const {
    const detail::Kind kind =
        std::is_floating_point<T>::value ? detail::Kind::floating : detail::Kind::integer;
    if (index >= raw_.scalar_count ||
        !detail::is_marked_as(kind, index, raw_.scalars[raw_.scalar_count - 1]))
      return converted_scalar<T>(index);
    return detail::from_bits<T>(raw_.scalars[index], kind, "scalar", index,
                                std::is_floating_point<T>());
  }

 private:
  template <class T>
  RONDO_CPP_COLD T converted_scalar(size_t index) const {
    const uint32_t count = scalar_count();
    detail::check_index("scalar", index, count);
    const size_t word = raw_.scalar_count - 1 - index / detail::kKindsPerWord;
    const uint64_t kinds = count == raw_.scalar_count ? 0 : raw_.scalars[word];
    const auto kind = static_cast<detail::Kind>(kinds >> index % detail::kKindsPerWord * 2 & 3U);
    return detail::from_bits<T>(raw_.scalars[index], kind, "scalar", index,
                                std::is_floating_point<T>());
  }

  rondo_args raw_;
};

/** @cond */
namespace detail {

// An ArgList as the C surface takes it. It points into the list, and allocates nothing.
class PackedArgs {
 public:
  // Without a rule, the scalars go as they are.
  PackedArgs(ArgList list, const ScalarRule* rule) {
    if (list.size() > RONDO_MAX_SCALARS) check_counts(list);
    rondo_arg* tensor = tensors_;
    uint32_t count = 0;
    uint64_t kinds = 0;
    for (const Arg& arg : list) {
      if (arg.is_scalar_) {
        kinds |= static_cast<uint64_t>(arg.kind_) << 2 * count % 64;
        scalars_[count++] = arg.scalar_;
      } else {
        *tensor++ = rondo_arg{&arg.tensor_, arg.access_, 0};
      }
    }
    tensor_count_ = static_cast<uint32_t>(list.size()) - count;
    scalar_count_ = count;
    if (rule == nullptr || count == 0) return;
    if (!rule->takes_kinds) {
      convert(list, *rule);
    } else if (count <= kKindsPerWord) {
      scalars_[scalar_count_++] = kinds_mark() | kinds;
    } else {
      append_many_kinds(list);
    }
  }

  rondo_args raw() const { return {tensors_, scalars_, tensor_count_, scalar_count_}; }

 private:
  RONDO_CPP_COLD static void check_counts(ArgList list) {
    size_t scalar_count = 0;
    for (const Arg& arg : list) scalar_count += arg.is_scalar_ ? 1 : 0;
    if (scalar_count > RONDO_MAX_SCALARS || list.size() - scalar_count > RONDO_MAX_TENSORS)
      throw Error(RONDO_INVALID_ARGUMENT, "more than " + decimal(RONDO_MAX_TENSORS) +
                                              " tensors or " + decimal(RONDO_MAX_SCALARS) +
                                              " scalars were given");
  }

  RONDO_CPP_COLD void append_many_kinds(ArgList list) {
    const uint32_t total = scalar_count_ + kind_word_count(scalar_count_);
    if (total > RONDO_MAX_SCALARS) return;
    while (scalar_count_ < total) scalars_[scalar_count_++] = kinds_mark();
    uint32_t index = 0;
    for (const Arg& arg : list) {
      if (!arg.is_scalar_) continue;
      scalars_[total - 1 - index / kKindsPerWord] |= static_cast<uint64_t>(arg.kind_)
                                                     << index % kKindsPerWord * 2;
      ++index;
    }
  }

  void convert(ArgList list, const ScalarRule& rule) {
    size_t index = 0;
    for (const Arg& arg : list) {
      if (!arg.is_scalar_ || index == rule.wanted.size()) continue;
      scalars_[index] = convert_scalar(arg.scalar_, arg.kind_, rule.wanted[index], index);
      ++index;
    }
  }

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
