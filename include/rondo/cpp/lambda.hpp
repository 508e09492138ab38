/** @file
 * Lambdas as tasks. Not for users.
 *
 * A task's first scalar is the address of a function made for its lambda's type. The others are the
 * lambda's bytes, so submitting allocates nothing and a recording keeps what was captured. A lambda
 * that cannot be copied as bytes waits in HeldClosures, and its task carries a number. */
#ifndef RONDO_CPP_LAMBDA_HPP
#define RONDO_CPP_LAMBDA_HPP

#include <rondo/cpp/call.hpp>

namespace rondo {
inline namespace v1 {

/** @cond */
namespace detail {

// A callback returns nothing, or a code.
template <class Function, class... Arguments>
auto code_of(Function& function, Arguments&&... arguments) ->
    typename std::enable_if<std::is_void<decltype(function(arguments...))>::value, int32_t>::type {
  function(arguments...);
  return 0;
}

template <class Function, class... Arguments>
auto code_of(Function& function, Arguments&&... arguments) ->
    typename std::enable_if<!std::is_void<decltype(function(arguments...))>::value, int32_t>::type {
  static_assert(!std::is_same<decltype(function(arguments...)), bool>::value,
                "return nothing or a code, where 0 is success; true would fail the run");
  return function(arguments...);
}

// Of several overloads, the one with the highest rank that compiles is chosen.
template <int N>
struct Rank : Rank<N - 1> {};
template <>
struct Rank<0> {};

template <size_t... Values>
struct Indices {};
template <size_t Count, size_t... Values>
struct IndicesBelow : IndicesBelow<Count - 1, Count - 1, Values...> {};
template <size_t... Values>
struct IndicesBelow<0, Values...> {
  using Type = Indices<Values...>;
};

// What a lambda is given for an argument of each type.
inline Tensor receive(const Arg* /*type*/, const Call& call, size_t index) {
  const rondo_arg& arg = call.raw().args.tensors[index];
  const bool is_input = (arg.access & ~uint32_t{RONDO_NO_DEP}) == RONDO_IN;
  return is_input ? Tensor(*arg.tensor).read_only() : Tensor(*arg.tensor);
}
template <class T>
View<T> receive(const ViewArg<T>* /*type*/, const Call& call, size_t index) {
  return {*call.raw().args.tensors[index].tensor, Unchecked()};
}

template <class... Uses>
struct Invoker {
  template <class Function, size_t... I>
  static auto run(Function& function, Call& call, Indices<I...> /*all*/, Rank<4> /*rank*/)
      -> decltype(code_of(function, receive(static_cast<Uses*>(nullptr), call, I)...)) {
    static_cast<void>(call);
    return code_of(function, receive(static_cast<Uses*>(nullptr), call, I)...);
  }
  template <class Function, size_t... I>
  static auto run(Function& function, Call& call, Indices<I...> /*all*/, Rank<3> /*rank*/)
      -> decltype(code_of(function, call, receive(static_cast<Uses*>(nullptr), call, I)...)) {
    return code_of(function, call, receive(static_cast<Uses*>(nullptr), call, I)...);
  }
  template <class Function, class All>
  static auto run(Function& function, Call& /*call*/, All /*all*/, Rank<2> /*rank*/)
      -> decltype(code_of(function)) {
    return code_of(function);
  }
  template <class Function, class All>
  static auto run(Function& function, Call& call, All /*all*/, Rank<1> /*rank*/)
      -> decltype(code_of(function, call)) {
    return code_of(function, call);
  }
  template <class Function, class All>
  static int32_t run(Function& /*function*/, Call& /*call*/, All /*all*/, Rank<0> /*rank*/) {
    static_assert(sizeof(Function) == 0,
                  "the lambda must take all of the task's views or none, after an optional Call&; "
                  "for in(), it must take a View of const");
    return 0;
  }

  template <class Function>
  static int32_t run(Function& function, Call& call) {
    return run(function, call, typename IndicesBelow<sizeof...(Uses)>::Type(), Rank<4>());
  }
};

// The part of this thread's stack that an orchestration or a kernel has taken so far.
class LocalStack {
 public:
  LocalStack() = default;
  // `top` is the frame that calls it.
  explicit LocalStack(const void* top)
      : size_(reinterpret_cast<uintptr_t>(top) - here()), top_(reinterpret_cast<uintptr_t>(top)) {
    // An orchestration may submit from another thread, whose stack is elsewhere.
    if (size_ > uintptr_t{1} << 20U) size_ = 0;
  }

  bool holds(uintptr_t address) const { return top_ - address < size_; }

  RONDO_CPP_INLINE bool holds_any(const rondo_args& args) const {
    bool holds_one = false;
    RONDO_CPP_UNROLL
    for (uint32_t index = 0; index < args.tensor_count; ++index)
      holds_one = holds_one || holds(reinterpret_cast<uintptr_t>(args.tensors[index].tensor->data));
    return holds_one;
  }

  // Tasks outlive an orchestration's local variables, and a loop's change under them, so `[&]`
  // there would give a result that depends on the schedule.
  [[noreturn]] RONDO_CPP_COLD static void refuse() {
    throw Error(RONDO_INVALID_ARGUMENT,
                "a lambda's task refers to a local variable of the orchestration, which may change "
                "or end before the task runs; capture it by value, or use Orch::alloc");
  }

 private:
  RONDO_CPP_NOINLINE static uintptr_t here() {
    return reinterpret_cast<uintptr_t>(RONDO_CPP_FRAME);
  }

  uintptr_t size_ = 0;
  uintptr_t top_ = 0;
};

// Recordings are compared byte by byte, and what is left in padding may look like an address.
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__)
constexpr bool kCanClearPadding = true;
template <class Function>
void clear_padding(Function& function) {
  __builtin_clear_padding(&function);
}
#else
constexpr bool kCanClearPadding = false;
template <class Function>
void clear_padding(Function& /*function*/) {}
#endif

using LambdaRunner = int32_t (*)(Call&, HeldClosures&);

template <class Function>
struct IsPlainData
    : std::integral_constant<bool, std::is_trivially_copy_constructible<Function>::value &&
                                       std::is_trivially_destructible<Function>::value &&
                                       sizeof(Function) <= 8 * (RONDO_MAX_SCALARS - 1)> {};

template <class Function, bool IsPlain = IsPlainData<Function>::value>
struct PackedLambda {
  enum : size_t { kBytes = std::is_empty<Function>::value ? 0 : sizeof(Function) };

  // One that is no larger than its alignment has a single capture.
  static constexpr bool kKnowsEveryByte = kCanClearPadding || kBytes == 0 ||
                                          (kBytes == alignof(Function) && kBytes <= 8) ||
                                          __has_unique_object_representations(Function);

  PackedLambda(Function& function, const ProgramContext& /*program*/, bool /*is_recorded*/,
               bool /*reduces*/) {
    clear_padding(function);
    if (kBytes != 0) std::memcpy(words + 1, static_cast<const void*>(&function), kBytes);
  }

  bool refers_to(const LocalStack& stack) const {
    if (alignof(Function) < alignof(void*)) return false;
    bool refers = false;
    for (size_t at = 0; at < kBytes; at += sizeof(void*)) {
      uintptr_t word = 0;
      std::memcpy(&word, reinterpret_cast<const char*>(words + 1) + at, sizeof word);
      refers = refers || stack.holds(word);
    }
    return refers;
  }

  template <class... Uses>
  static int32_t run(Call& call, HeldClosures& /*held*/) {
    alignas(Function) unsigned char copy[sizeof(Function)] = {};
    std::memcpy(copy, call.raw().args.scalars + 1, kBytes);
    return Invoker<Uses...>::run(*static_cast<Function*>(static_cast<void*>(copy)), call);
  }

  uint64_t words[1 + (kBytes + 7) / 8] = {};
};

template <class Function>
struct PackedLambda<Function, false> {
  static constexpr bool kKnowsEveryByte = true;

  // It may own the memory of its views, which a fold writes after it has returned. So one that
  // reduces gets a second entry, which no call takes and the end of the run removes.
  PackedLambda(Function& function, const ProgramContext& program, bool is_recorded, bool reduces) {
    if (is_recorded) HeldClosures::refuse_replay();
    const std::shared_ptr<void> lambda = share<Function>(std::move(function));
    if (reduces) program.held->add(lambda);
    words[1] = program.held->add(lambda);
  }

  // Its bytes may include spare room, which holds anything.
  bool refers_to(const LocalStack& /*stack*/) const { return false; }

  template <class... Uses>
  static int32_t run(Call& call, HeldClosures& held) {
    const std::shared_ptr<void> lambda = held.take(call.raw().args.scalars[1], call.block_count());
    // Its own tasks may use what it owns, too.
    const std::unique_ptr<const rondo_kernel_call, rondo_status (*)(const rondo_kernel_call*)> wait(
        &call.raw(), rondo_kernel_wait);
    return Invoker<Uses...>::run(*static_cast<Function*>(lambda.get()), call);
  }

  uint64_t words[2] = {};
};

}  // namespace detail
/** @endcond */

}  // namespace v1
}  // namespace rondo

#endif
