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
class FewArgs;

}  // namespace detail
/** @endcond */

/** A view with its access, or a scalar. The two kinds are numbered apart, each from 0. */
class Arg {
 public:
  /** `access` is such as RONDO_IN. */
  Arg(const Tensor& tensor, uint32_t access) : tensor_(tensor.raw()), tag_(access) {}

  /** A scalar. */
  template <class T, class = detail::IfNumber<T>>
  Arg(T number)
      : scalar_(scalar_bits(number)), tag_(~static_cast<int64_t>(detail::kind_of(number))) {}

  /** A view as the C surface takes it, pointing into this object. Throws for a scalar. */
  rondo_arg raw() const {
    if (is_scalar())
      detail::throw_status(RONDO_INVALID_ARGUMENT, "a lambda must capture its numbers");
    return use();
  }

 private:
  friend class detail::PackedArgs;
  friend class detail::FewArgs;

  bool is_scalar() const { return tag_ < 0; }
  detail::Kind kind() const { return static_cast<detail::Kind>(~tag_); }
  rondo_arg use() const { return {&tensor_, static_cast<uint32_t>(tag_), 0}; }
  /** @cond */
  union {
    rondo_tensor tensor_;
    uint64_t scalar_;
  };
  /** @endcond */
  int64_t tag_;  // A view's access, or the complement of a scalar's kind.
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

/** @cond */
namespace detail {

template <class T>
ViewArg<T> written(const View<T>& view, uint32_t access) {
  static_assert(!std::is_const<T>::value, "a view of const cannot be written");
  return {view, access};
}

}  // namespace detail
/** @endcond */

/** Read. */
inline Arg in(const Tensor& tensor) { return {tensor, RONDO_IN}; }
/** Every element is written, and none is read first. */
inline Arg out(const Tensor& tensor) { return {tensor, RONDO_OUT}; }
/** Read and written. */
inline Arg inout(const Tensor& tensor) { return {tensor, RONDO_INOUT}; }
/** Passed and kept alive, but orders nothing. */
inline Arg no_dep(const Tensor& tensor) { return {tensor, RONDO_NO_DEP}; }
/** Read and written. Overlapping uses of this kind run one at a time, in any order. */
inline Arg commute(const Tensor& tensor) { return {tensor, RONDO_COMMUTE}; }
/** The task gets a private view of zeros, which is then added to this one. */
inline Arg into_sum(const Tensor& tensor) { return {tensor, RONDO_INTO_SUM}; }
/** The same with ones, and multiplied. */
inline Arg into_product(const Tensor& tensor) { return {tensor, RONDO_INTO_PRODUCT}; }
/** The same with the highest value, and the lesser elements are kept. */
inline Arg into_min(const Tensor& tensor) { return {tensor, RONDO_INTO_MIN}; }
/** The same with the lowest value, and the greater elements are kept. */
inline Arg into_max(const Tensor& tensor) { return {tensor, RONDO_INTO_MAX}; }

/** Read, and so given to a lambda as a view of const. */
template <class T>
ViewArg<const T> in(const View<T>& view) {
  return {view, RONDO_IN};
}
/** Every element is written, and none is read first. */
template <class T>
ViewArg<T> out(const View<T>& view) {
  return detail::written(view, RONDO_OUT);
}
/** Read and written. */
template <class T>
ViewArg<T> inout(const View<T>& view) {
  return detail::written(view, RONDO_INOUT);
}
/** Passed and kept alive, but orders nothing. */
template <class T>
ViewArg<T> no_dep(const View<T>& view) {
  return {view, RONDO_NO_DEP | (std::is_const<T>::value ? uint32_t{RONDO_IN} : 0U)};
}

/** Read and written. Overlapping uses of this kind run one at a time, in any order. */
template <class T>
ViewArg<T> commute(const View<T>& view) {
  return detail::written(view, RONDO_COMMUTE);
}
/** The task gets a private view of zeros, which is then added to this one. */
template <class T>
ViewArg<T> into_sum(const View<T>& view) {
  return detail::written(view, RONDO_INTO_SUM);
}
/** The same with ones, and multiplied. */
template <class T>
ViewArg<T> into_product(const View<T>& view) {
  return detail::written(view, RONDO_INTO_PRODUCT);
}
/** The same with the highest value, and the lesser elements are kept. */
template <class T>
ViewArg<T> into_min(const View<T>& view) {
  return detail::written(view, RONDO_INTO_MIN);
}
/** The same with the lowest value, and the greater elements are kept. */
template <class T>
ViewArg<T> into_max(const View<T>& view) {
  return detail::written(view, RONDO_INTO_MAX);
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
      if (arg.is_scalar()) {
        kinds |= static_cast<uint64_t>(arg.kind()) << 2 * count % 64;
        scalars_[count++] = arg.scalar_;
      } else {
        *tensor++ = arg.use();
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
    for (const Arg& arg : list) scalar_count += arg.is_scalar() ? 1 : 0;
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
      if (!arg.is_scalar()) continue;
      scalars_[total - 1 - index / kKindsPerWord] |= static_cast<uint64_t>(arg.kind())
                                                     << index % kKindsPerWord * 2;
      ++index;
    }
  }

  void convert(ArgList list, const ScalarRule& rule) {
    size_t index = 0;
    for (const Arg& arg : list) {
      if (!arg.is_scalar() || index == rule.wanted.size()) continue;
      scalars_[index] = convert_scalar(arg.scalar_, arg.kind(), rule.wanted[index], index);
      ++index;
    }
  }

  rondo_arg tensors_[RONDO_MAX_TENSORS];
  uint64_t scalars_[RONDO_MAX_SCALARS];
  uint32_t tensor_count_ = 0;
  uint32_t scalar_count_ = 0;
};

// The same for a short list whose scalars need no conversion. For a braced list the loop folds into
// a few stores, and a recursion's frames stay small.
class FewArgs {
 public:
  static bool can_hold(ArgList list, const ScalarRule* rule) {
    return list.size() <= kKindsPerWord && (rule == nullptr || rule->takes_kinds);
  }

  RONDO_CPP_INLINE rondo_args pack(ArgList list, const ScalarRule* rule) {
    uint32_t tensor_count = 0;
    uint32_t count = 0;
    uint64_t kinds = kinds_mark();
    RONDO_CPP_UNROLL
    for (size_t index = 0; index < list.size(); ++index) {
      const Arg& arg = list[index];
      if (RONDO_CPP_RARELY(arg.is_scalar())) {
        kinds |= static_cast<uint64_t>(arg.kind()) << 2 * count;
        scalars_[count++] = arg.scalar_;
      } else {
        tensors_[tensor_count++] = arg.use();
      }
    }
    scalars_[count] = kinds;
    return {tensors_, scalars_, tensor_count, count + (count != 0 && rule != nullptr ? 1U : 0U)};
  }

 private:
  rondo_arg tensors_[kKindsPerWord];
  uint64_t scalars_[kKindsPerWord + 1];
};

}  // namespace detail
/** @endcond */

}  // namespace v1
}  // namespace rondo

#endif
