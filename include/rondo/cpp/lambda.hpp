/** @file
 * Lambdas as tasks. Not for users.
 *
 * A task's first scalar is the address of a function made for its lambda's type. The others are the
 * lambda's bytes, so submitting allocates nothing and a recording keeps what was captured. A lambda
 * that cannot be copied as bytes waits in HeldLambdas, and its task carries a number. */
#ifndef RONDO_CPP_LAMBDA_HPP
#define RONDO_CPP_LAMBDA_HPP

#include <rondo/callable.h>

#include <rondo/cpp/call.hpp>

#include <map>
#include <mutex>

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

// Each is kept until its last block starts. Those of a failed run go once no run is in progress.
class HeldLambdas {
 public:
  // Lives for as long as a run.
  class Lease {
   public:
    explicit Lease(std::shared_ptr<HeldLambdas> held) : held_(std::move(held)) {
      if (!held_) return;
      const std::lock_guard<std::mutex> lock(held_->mutex_);
      ++held_->run_count_;
    }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    ~Lease() {
      if (!held_) return;
      Entries unrun;  // Their destructors are users' code, and run outside the lock.
      const std::lock_guard<std::mutex> lock(held_->mutex_);
      if (--held_->run_count_ == 0) unrun.swap(held_->entries_);
    }

   private:
    std::shared_ptr<HeldLambdas> held_;
  };

  uint64_t add(std::shared_ptr<void> lambda) {
    const std::lock_guard<std::mutex> lock(mutex_);
    entries_.insert(entries_.end(), Entries::value_type(++last_number_, {std::move(lambda), 0}));
    return last_number_;
  }

  std::shared_ptr<void> take(uint64_t number, uint32_t block_count) {
    const std::lock_guard<std::mutex> lock(mutex_);
    const auto entry = entries_.find(number);
    if (entry == entries_.end()) refuse_replay();
    std::shared_ptr<void> lambda = entry->second.lambda;
    if (++entry->second.started == block_count) entries_.erase(entry);
    return lambda;
  }

  [[noreturn]] static void refuse_replay() {
    throw Error(RONDO_INVALID_ARGUMENT,
                "a lambda of a static graph must capture only plain data, of at most 2040 bytes");
  }

 private:
  struct Entry {
    std::shared_ptr<void> lambda;
    uint32_t started;
  };
  using Entries = std::map<uint64_t, Entry>;

  std::mutex mutex_;  // Guards the rest.
  Entries entries_;
  uint64_t last_number_ = 0;
  size_t run_count_ = 0;
};

// The kernels of a program that run lambdas. The runtime times and names tasks by their kernel, so
// a run gives each type of lambda its own, while they last.
struct LambdaKernels {
  enum : uint32_t { kCount = 8 };

  const rondo_callable_desc* program = nullptr;
  uint32_t first = 0;
  std::shared_ptr<HeldLambdas> held;  // Null if the program has no such kernels.
};

// The stack of a running orchestration. Tasks outlive its local variables, and a loop's change
// under them, so `[&]` there would give a result that depends on the schedule.
class OrchestrationStack {
 public:
  // `top` is the frame that calls the orchestration.
  explicit OrchestrationStack(const void* top)
      : size_(reinterpret_cast<uintptr_t>(top) - here()), top_(reinterpret_cast<uintptr_t>(top)) {
    // An orchestration may submit from another thread, whose stack is elsewhere.
    if (size_ > uintptr_t{1} << 20U) size_ = 0;
  }

  bool holds(uintptr_t address) const { return top_ - address < size_; }

  [[noreturn]] RONDO_CPP_COLD static void refuse() {
    throw Error(RONDO_INVALID_ARGUMENT,
                "a lambda's task refers to a local variable of the orchestration, which may change "
                "or end before the task runs; capture it by value, or use Orch::alloc");
  }

 private:
  RONDO_CPP_NOINLINE static uintptr_t here() {
    return reinterpret_cast<uintptr_t>(RONDO_CPP_FRAME);
  }

  uintptr_t size_;
  uintptr_t top_;
};

using LambdaRunner = int32_t (*)(Call&, HeldLambdas&);

template <class Function>
struct IsPlainData
    : std::integral_constant<bool, std::is_trivially_copy_constructible<Function>::value &&
                                       std::is_trivially_destructible<Function>::value &&
                                       sizeof(Function) <= 8 * (RONDO_MAX_SCALARS - 1)> {};

template <class Function, bool IsPlain = IsPlainData<Function>::value>
struct PackedLambda {
  enum : size_t { kBytes = std::is_empty<Function>::value ? 0 : sizeof(Function) };

  // Recordings are compared byte by byte, and what is left in padding may look like an address.
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__)
  static constexpr bool kKnowsEveryByte = true;
  static void clear_padding(Function& function) { __builtin_clear_padding(&function); }
#else
  static constexpr bool kKnowsEveryByte = __has_unique_object_representations(Function);
  static void clear_padding(Function& /*function*/) {}
#endif

  PackedLambda(Function& function, const LambdaKernels& /*kernels*/) {
    clear_padding(function);
    if (kBytes != 0) std::memcpy(words + 1, static_cast<const void*>(&function), kBytes);
  }

  bool refers_to(const OrchestrationStack& stack) const {
    if (!kKnowsEveryByte || alignof(Function) < alignof(void*)) return false;
    bool refers = false;
    for (size_t at = 0; at < kBytes; at += sizeof(void*)) {
      uintptr_t word = 0;
      std::memcpy(&word, reinterpret_cast<const char*>(words + 1) + at, sizeof word);
      refers = refers || stack.holds(word);
    }
    return refers;
  }

  template <class... Uses>
  static int32_t run(Call& call, HeldLambdas& /*held*/) {
    alignas(Function) unsigned char copy[sizeof(Function)] = {};
    std::memcpy(copy, call.raw().args.scalars + 1, kBytes);
    return Invoker<Uses...>::run(*static_cast<Function*>(static_cast<void*>(copy)), call);
  }

  uint64_t words[1 + (kBytes + 7) / 8] = {};
};

template <class Function>
struct PackedLambda<Function, false> {
  PackedLambda(Function& function, const LambdaKernels& kernels) {
    if ((kernels.program->flags & RONDO_CALLABLE_STATIC_GRAPH) != 0) HeldLambdas::refuse_replay();
    words[1] = kernels.held->add(share<Function>(std::move(function)));
  }

  // Its bytes may include spare room, which holds anything.
  bool refers_to(const OrchestrationStack& /*stack*/) const { return false; }

  template <class... Uses>
  static int32_t run(Call& call, HeldLambdas& held) {
    const std::shared_ptr<void> lambda = held.take(call.raw().args.scalars[1], call.block_count());
    return Invoker<Uses...>::run(*static_cast<Function*>(lambda.get()), call);
  }

  uint64_t words[2] = {};
};

}  // namespace detail
/** @endcond */

}  // namespace v1
}  // namespace rondo

#endif
