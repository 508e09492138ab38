// What a Python orchestration or kernel submits to.
#pragma once

#include <pthread.h>

#include "callback.h"
#include "captures.h"

namespace rondo::python {

struct TaskOptions {
  nb::handle after, targets, config;
  uint32_t blocks;
  bool sync_start;
  int32_t priority;
};

// A rondo_task, with everything that it points to.
struct Task {
  rondo_task task{};
  Arguments arguments;
  std::vector<rondo_task_id> after;
  std::vector<uint32_t> targets;
  rondo_call_config config{};
  nb::object config_pointees;
  nb::object orch;  // Set once Python has the task.
};

class Orch {
 public:
  Orch(rondo_orch* orch, const Callback& callback, nb::handle state);
  // A kernel's. `held` is an empty dict for the arrays that it submits.
  Orch(rondo_orch* orch, const Callback& callback, nb::handle state, const rondo_kernel_call& call,
       nb::handle held);

  // The kernel's task stays open until its children have ended, and so keeps its own views valid.
  void ignore(nb::handle owner) { captures_.ignore(owner); }
  void wait_for_children();
  // As the kernel returns. Nothing else would keep the arrays that it has made itself.
  void outlast_users_of_own_arrays();

  // The run keeps its arguments, and a replay has other ones.
  Tensor argument(const rondo_tensor& view, nb::handle owner);

  // Once the orchestration has returned, and once it may no longer be called.
  void check_own_arrays(const AllocationTag& tag);
  void close();

  void prepare(Task& out, nb::handle kernel, const nb::args& values, const TaskOptions& options);
  rondo_task_id submit(nb::handle kernel, const nb::args& values, const TaskOptions& options);
  rondo_task_id submit_group(nb::handle self, const nb::tuple& members, bool same_cube);
  Tensor alloc(nb::handle shape, nb::handle dtype);
  void release(const Tensor& tensor);
  void wait(nb::handle value);
  void begin_scope(uint32_t flags);
  void end_scope(bool is_unwinding);
  void keep_array(nb::handle array);

  // The orchestration has done something that a replay would not, so this run is not recorded.
  void forbid_replay();

  // A kernel may run inside any call, and the orchestration is then not the code that is running.
  [[nodiscard]] bool is_in_call() const { return is_busy_; }

  nb::object state();
  uintptr_t address();

  template <auto kFunction>
  uint32_t ask() {
    const Turn turn(*this);
    return (api_.*kFunction)(orch_);
  }

 private:
  // Keeps out kernels that run inside a call, and other threads.
  class Turn {
   public:
    explicit Turn(Orch& orch);
    ~Turn() { orch_.is_busy_ = false; }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

   private:
    Orch& orch_;
  };

  template <class Call>
  void call(Call native);
  [[nodiscard]] const KernelEntry& find(nb::handle kernel) const;
  uint64_t context_word(const KernelEntry& entry);
  void keep(const Tensor& tensor, bool is_ordered);
  void let_temporaries_go();

  rondo_orch* orch_;
  const rondo_api& api_;
  const Callback& callback_;
  const rondo_kernel_call* call_ = nullptr;  // Of the kernel whose handle this is.
  nb::handle state_;
  nb::object memory_;
  Captures captures_;
  Task scratch_;
  // The context that the orchestration began in, the last one seen, and the words for that.
  nb::object first_context_, last_context_;
  uint64_t kernel_word_ = 0, child_word_ = 0;
  pthread_t thread_ = pthread_self();
  bool is_busy_ = false;
  bool may_be_recorded_;
};

// Says whose code this thread runs while it lives; null for a kernel without a handle, or for
// another run.
class CurrentOrch {
 public:
  explicit CurrentOrch(Orch* orch) : outer_(std::exchange(current_, orch)) {}
  ~CurrentOrch() { current_ = outer_; }
  CurrentOrch(const CurrentOrch&) = delete;
  CurrentOrch& operator=(const CurrentOrch&) = delete;

  static void set(Orch* orch) { current_ = orch; }
  static Orch* get() { return current_ != nullptr && !current_->is_in_call() ? current_ : nullptr; }

 private:
  static inline thread_local Orch* current_ = nullptr;

  Orch* outer_;
};

}  // namespace rondo::python
