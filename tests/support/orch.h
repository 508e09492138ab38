// Orchestrations whose kernels are lambdas. Catch2's macros are for the test's own thread alone, so
// a kernel stores what it saw and the test checks that afterwards.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <type_traits>

#include "support/views.h"

namespace harness {

using Call = const rondo_kernel_call*;

inline const rondo_tensor& tensor(Call call, int index) {
  return *call->args.tensors[index].tensor;
}

// A kernel's code: takes a Call or nothing, and returns a code or nothing.
class Body {
 public:
  Body() = default;

  template <class Code>
  requires std::is_invocable_v<Code, Call> || std::is_invocable_v<Code> Body(Code code)
      : run_([code](Call call) { return invoke(code, call); }) {}

  explicit operator bool() const { return run_ != nullptr; }
  int32_t operator()(Call call) const { return run_(call); }

 private:
  template <class Code>
  static int32_t invoke(const Code& code, Call call) {
    if constexpr (std::is_invocable_v<Code>) {
      return invoke([&](Call) { return code(); }, call);
    } else if constexpr (std::is_void_v<decltype(code(call))>) {
      code(call);
      return 0;
    } else {
      return code(call);
    }
  }

  std::function<int32_t(Call)> run_;
};

struct TaskOptions {
  std::vector<rondo_task_id> after;
  uint32_t blocks = 0;
  uint32_t flags = 0;
  int32_t priority = 0;
  std::vector<uint32_t> targets;
  std::vector<uint64_t> scalars;  // The kernel finds them from index 1 on.
  bool is_for_child = false;      // It runs the graph's `child`, which gets `scalars` alone.
  const rondo_call_config* config = nullptr;
};

struct Member {
  Uses uses;
  Body body;
  TaskOptions options;
};

// Keeps a task unfinished, without a core, until open() or the gate's end.
class Gate {
 public:
  Gate();
  Gate(Gate&&) = default;
  ~Gate() { open(); }

  Body body() const;
  bool reached() const;
  void open(int32_t code = 0);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

class Orch {
 public:
  Orch(rondo_orch* handle, const rondo_args* args, std::deque<Body>& bodies)
      : handle_(handle), args_(args), bodies_(bodies) {}

  // The one kernel of every Graph: runs the Body that its first scalar points to.
  static int32_t kernel(Call call);

  operator rondo_orch*() const { return handle_; }
  const rondo_args& args() const { return *args_; }
  const rondo_tensor& tensor(int index) const { return *args_->tensors[index].tensor; }
  uint64_t scalar(int index) const { return args_->scalars[index]; }

  // Of the latest call made through this object.
  rondo_status status() const { return status_; }

  rondo_task_id submit(const Uses& uses = {}, const Body& body = {},
                       const TaskOptions& options = {});
  rondo_task_id group(const std::vector<Member>& members, uint32_t flags = 0);
  void scope(const std::function<void()>& inside, uint32_t flags = 0);
  rondo_tensor alloc_bytes(int64_t count) { return alloc(RONDO_U8, count); }
  rondo_tensor alloc_words(int64_t count) { return alloc(RONDO_I64, count); }
  rondo_status wait(const Use& use);

  [[nodiscard]] Gate hold(const Uses& uses, const TaskOptions& options = {});

  // Waits for a task of the lowest priority. On one core, every task that can run then has.
  void settle();

 private:
  rondo_tensor alloc(uint32_t dtype, int64_t count);
  std::vector<uint64_t> scalars_for(const Body& body, const TaskOptions& options);

  rondo_orch* handle_;
  const rondo_args* args_;
  std::deque<Body>& bodies_;
  rondo_status status_ = RONDO_OK;
  int64_t marker_ = 0;
};

}  // namespace harness
