// Calling a Python kernel, and what it may call.
#include <pthread.h>

#include <atomic>

#include "context.h"
#include "orch.h"

namespace rondo::python {
namespace {

using namespace nb::literals;

class Completion {
 public:
  Completion(const rondo_api& api, rondo_completion* completion, nb::handle state,
             rondo_task_id task)
      : api_(api), completion_(completion), state_(state), task_(task) {}
  Completion(const Completion&) = delete;
  Completion& operator=(const Completion&) = delete;

  // Otherwise the run would wait for ever.
  ~Completion() {
    if (completion_ == nullptr) return;
    const nb::error_scope in_flight;
    try {
      complete(
          imports.error_class(+RONDO_KERNEL_FAILED)("a deferred task's Completion was dropped"));
    } catch (const std::exception&) {
      finish(completion_.exchange(nullptr), 1);
    }
  }

  void complete(nb::handle exception) {
    if (!exception.is_none() && !PyExceptionInstance_Check(exception.ptr()))
      throw nb::type_error("complete() takes an exception, or nothing");
    rondo_completion* const completion = completion_.exchange(nullptr);
    if (completion != nullptr && !exception.is_none()) report_exception(state_, exception, task_);
    finish(completion, exception.is_none() ? 0 : 1);
  }

  void abandon() { finish(completion_.exchange(nullptr), 0); }

  [[nodiscard]] bool cancelled() const { return api_.completion_cancelled(completion_) != 0; }

 private:
  void finish(rondo_completion* completion, int32_t code) {
    const LeavePython left;
    api_.complete(completion, code);
  }

  const rondo_api& api_;
  std::atomic<rondo_completion*> completion_;  // Whoever takes it out completes the task.
  nb::handle state_;                           // The run cannot end before this does.
  rondo_task_id task_;
};

// The arrays of one call. Their memory is safe until it returns, so each is owned by an empty list,
// which gets the true owner only if something still refers to it then.
class Loans {
 public:
  nb::object lend(const rondo_kernel_call& call, uint32_t index, int32_t ordinal) {
    Loan& loan = loans_.emplace_back(Loan{nb::list(), call.args.tensors[index].tensor->data, {}});
    nb::object array = kernel_array(call, index, loan.owner, ordinal);
    loan.root = is_a(array, imports.ndarray) ? nb::handle(array) : loan.owner;
    return array;
  }

  void exempt_from(Orch& orch) const {
    for (const Loan& loan : loans_) orch.ignore(loan.root);
  }

  void settle(nb::handle state) {
    for (Loan& loan : loans_) {
      if (Py_REFCNT(loan.owner.ptr()) > 1)
        loan.owner.append(state.attr("owner_of")(address_of(loan.data)));
    }
  }

 private:
  struct Loan {
    nb::list owner;
    const void* data;
    nb::handle root;  // The owner of a Tensor that is made from the array.
  };
  std::vector<Loan> loans_;
};

// The test of KernelCall.poll. The run's state holds it until it has said its last.
struct Poll {
  static rondo_status run(void* context) {
    const EnterPython entered;
    const CurrentOrch none(nullptr);
    const nb::object self = nb::borrow(static_cast<PyObject*>(context));
    const Poll& poll = *nb::inst_ptr<Poll>(self);
    rondo_status status = RONDO_OK;
    try {
      const InContext inside(poll.context);
      if (!nb::bool_(poll.test())) return RONDO_PENDING;
    } catch (const std::exception&) {
      report_exception(poll.state, caught_exception(), poll.task);
      status = 1;
    }
    if (PyDict_DelItem(poll.state.attr("polls").ptr(), self.ptr()) != 0) PyErr_Clear();
    return status;
  }

  nb::object test, context;
  nb::handle state;
  rondo_task_id task;
};

struct KernelCall {
  [[nodiscard]] const rondo_kernel_call* open() const {
    if (call == nullptr) raise_error(RONDO_INVALID_STATE, "the kernel has returned");
    return call;
  }

  const rondo_kernel_call* open_here(const char* action) const {
    if (call != nullptr && pthread_equal(thread, pthread_self()) == 0)
      raise_error(RONDO_INVALID_STATE, std::string("only the kernel's own thread may ") + action);
    return open();
  }

  nb::object orch() {
    const rondo_kernel_call* const running = open_here("submit its tasks");
    if (handle.is_valid()) return handle;
    rondo_orch* made = nullptr;
    if (const rondo_status status = api.kernel_orch(running, &made); status != RONDO_OK)
      raise_error(status, status == RONDO_INVALID_STATE ? "a device kernel cannot submit tasks"
                                                        : "out of memory");
    held = state.attr("begin_nesting")();
    handle = nb::cast(Orch(made, callback, state, *running, held));
    loans.exempt_from(*nb::inst_ptr<Orch>(handle));
    CurrentOrch::set(nb::inst_ptr<Orch>(handle));
    return handle;
  }

  void wait() const {
    open_here("wait for its tasks");
    if (handle.is_valid()) nb::inst_ptr<Orch>(handle)->wait_for_children();
  }

  void end_nesting() {
    if (!held.is_valid()) return;
    if (handle.is_valid()) {
      Orch& own = *nb::inst_ptr<Orch>(handle);
      own.outlast_users_of_own_arrays();
      CurrentOrch::set(nullptr);
      own.close();
    }
    handle.reset();
    state.attr("end_nesting")(std::exchange(held, {}));
  }

  void poll(nb::callable test) const {
    const rondo_kernel_call* const running = open();
    const nb::object held_test =
        nb::cast(Poll{std::move(test), copy_current_context(), state, running->task});
    const nb::object polls = state.attr("polls");
    polls[held_test] = nb::none();
    const rondo_status status = api.kernel_poll(running, Poll::run, held_test.ptr());
    if (status == RONDO_OK) return;
    nb::del(polls[held_test]);
    raise_error(status, "this block has deferred already");
  }

  void barrier() const {
    const rondo_kernel_call* const running = open_here("wait at its barrier");
    const rondo_status status = without_gil([&] { return api.kernel_barrier(running); });
    if (status == RONDO_CANCELLED) raise_error(status, "the run has failed or been cancelled");
    if (status != RONDO_OK) raise_error(status, "a barrier needs sync_start=True, or a group");
  }

  nb::object defer() {
    rondo_completion* made = nullptr;
    const rondo_status status = api.kernel_defer(open(), &made);
    if (status != RONDO_OK) raise_error(status, "this block has deferred already");
    api.completion_cancelled(made);  // Shows that it has a holder, for whom a failed run waits.
    return completion = nb::cast(new Completion(api, made, state, call->task),
                                 nb::rv_policy::take_ownership);
  }

  [[nodiscard]] nb::object scratch() const {
    const rondo_kernel_call* const running = open();
    rondo_tensor view{};
    api.tensor_wrap(&view, running->scratch, RONDO_U8, 1, &callback.scratch_bytes);
    return nb::cast(Tensor{view, state.attr("memory"), true}).attr("numpy")();
  }

  [[nodiscard]] nb::object from_state(const char* name) const {
    (void)open();
    return state.attr(name);
  }

  const rondo_api& api;
  const rondo_kernel_call* call;
  nb::handle state;
  const Callback& callback;
  const Loans& loans;
  int32_t ordinal;
  pthread_t thread = pthread_self();
  nb::object completion{};
  nb::object handle{}, held{};  // Its Orch, and the arrays that that keeps.
};

template <auto kField>
void define_field(nb::class_<KernelCall>& type, const char* name) {
  type.def_prop_ro(name, [](const KernelCall& self) { return self.open()->*kField; });
}

int32_t call_function(const rondo_kernel_call* call, nb::handle Callback::*function) {
  const EnterPython entered;
  const CurrentOrch none(nullptr);
  const Callback& callback = *static_cast<const Callback*>(call->user_data);
  const nb::object state = callback.state(call->run_data);
  nb::object object, exception;
  Loans loans;
  try {
    const InContext context(
        nb::object(state.attr(imports.contexts_name)[nb::int_(context_word_of(call->args))]));
    const int32_t ordinal = ordinal_of(*call, callback.devices);
    nb::list values;
    if (callback.takes_call || function == &Callback::device_function) {
      object = nb::cast(KernelCall{*callback.api, call, state, callback, loans, ordinal});
      values.append(object);
    }
    unpack(call->args, values, [&](uint32_t i) { return loans.lend(*call, i, ordinal); });
    if (const nb::object result = (callback.*function)(*values);
        !result.is_none() && !nb::isinstance<Completion>(result))
      imports.check_kernel_result(result, values);
  } catch (const std::exception&) {
    exception = caught_exception();
  }
  const auto fail = [&] {
    callback.api->kernel_fail(call, 1, report_exception(state, exception, call->task).c_str());
  };
  if (exception.is_valid()) fail();
  try {
    if (object.is_valid()) nb::inst_ptr<KernelCall>(object)->end_nesting();
    loans.settle(state);
  } catch (const std::exception&) {
    exception = caught_exception();
    fail();
  }
  if (object.is_valid()) {
    KernelCall& ended = *nb::inst_ptr<KernelCall>(object);
    ended.call = nullptr;
    // The traceback may be all that holds the completion.
    if (exception.is_valid() && ended.completion.is_valid())
      nb::inst_ptr<Completion>(ended.completion)->abandon();
    ended.completion.reset();
  }
  return exception.is_valid() ? 1 : 0;
}

}  // namespace

int32_t call_kernel(const rondo_kernel_call* call) {
  return call_function(call, &Callback::function);
}

int32_t call_device_kernel(const rondo_kernel_call* call) {
  return call_function(call, &Callback::device_function);
}

void define_kernel_call(nb::module_& module) {
  nb::class_<Completion>(module, "Completion", nb::is_final(),
                         "The open end of a deferred task. Dropping it fails the run.")
      .def("complete", &Completion::complete, "exception"_a = nb::none(),
           nb::sig("def complete(self, exception: BaseException | None = None) -> None"),
           "Ends the task, from any thread. The run's caller gets `exception`. Acts only once.")
      .def_prop_ro("cancelled", &Completion::cancelled);

  const nb::class_<Poll> poll_type(module, "_Poll", nb::is_final());

  using Self = const KernelCall&;
  nb::class_<KernelCall> type(
      module, "KernelCall", nb::is_final(),
      "One block of a task, for a kernel with `takes_call`, until it returns.");
  define_field<&rondo_kernel_call::task>(type, "task");
  define_field<&rondo_kernel_call::core>(type, "core");
  define_field<&rondo_kernel_call::cube>(type, "cube");
  define_field<&rondo_kernel_call::block_index>(type, "block_index");
  define_field<&rondo_kernel_call::block_count>(type, "block_count");
  define_field<&rondo_kernel_call::member_index>(type, "member_index");
  define_field<&rondo_kernel_call::member_count>(type, "member_count");
  define_field<&rondo_kernel_call::device>(type, "device");
  type.def_prop_ro(
          "stream", [](Self self) { return address_of(self.open()->stream); },
          "In a device kernel, the address of its CUDA stream; otherwise, and on sim, 0.")
      .def_prop_ro("_ordinal", [](Self self) { return self.ordinal; })
      .def_prop_ro(
          "cancelled", [](Self self) { return self.api.kernel_cancelled(self.open()) != 0; },
          "The run has failed, timed out or been cancelled: long kernels poll this.")
      .def_prop_ro(
          "run_data", [](Self self) { return self.from_state("run_data"); },
          nb::sig("def run_data(self) -> typing.Any"))
      .def_prop_ro(
          "run_scalars",
          [](Self self) {
            nb::list bits;
            const rondo_kernel_call* const call = self.open();
            for (uint32_t i = 0; i < call->run_scalar_count; ++i) bits.append(call->run_scalars[i]);
            return self.state.attr("run_scalars")(bits);
          },
          nb::sig("def run_scalars(self) -> tuple[int | float, ...]"), "The config's.")
      .def_prop_ro("scratch", &KernelCall::scratch,
                   nb::sig("def scratch(self) -> numpy.typing.NDArray[typing.Any]"),
                   "The kernel's `scratch_bytes`, private to this core.")
      .def("orch", &KernelCall::orch, nb::sig("def orch(self) -> Orch"),
           "A handle through which this block submits tasks of its own.")
      .def("wait", &KernelCall::wait, "Blocks until all that this block has submitted have ended.")
      .def("poll", &KernelCall::poll, "test"_a,
           nb::sig("def poll(self, test: collections.abc.Callable[[], object]) -> None"),
           "Keeps the task open past the kernel's return, until `test`, which idle cores call, is "
           "true.")
      .def("barrier", &KernelCall::barrier,
           "Waits for every block of a sync-start task or a group.")
      .def("defer", &KernelCall::defer, nb::sig("def defer(self) -> Completion"),
           "Keeps the task open past the kernel's return, holding no core.")
      .def_prop_ro("_address", [](Self self) { return address_of(self.open()); });
}

}  // namespace rondo::python
