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

struct KernelCall {
  [[nodiscard]] const rondo_kernel_call* open() const {
    if (call == nullptr) raise_error(RONDO_INVALID_STATE, "the kernel has returned");
    return call;
  }

  void barrier() const {
    const rondo_kernel_call* const running = open();
    if (pthread_equal(thread, pthread_self()) == 0)
      raise_error(RONDO_INVALID_STATE, "only the kernel's own thread may wait at its barrier");
    const rondo_status status = without_gil([&] { return api.kernel_barrier(running); });
    if (status == RONDO_CANCELLED) raise_error(status, "the run has failed or been cancelled");
    if (status != RONDO_OK) raise_error(status, "a barrier needs sync_start=True, or a group");
  }

  nb::object defer() {
    rondo_completion* made = nullptr;
    const rondo_status status = api.kernel_defer(open(), &made);
    if (status != RONDO_OK) raise_error(status, "this block has deferred already");
    return completion = nb::cast(new Completion(api, made, state, call->task),
                                 nb::rv_policy::take_ownership);
  }

  [[nodiscard]] nb::object scratch() const {
    const rondo_kernel_call* const running = open();
    rondo_tensor view{};
    api.tensor_wrap(&view, running->scratch, RONDO_U8, 1, &scratch_bytes);
    return nb::cast(Tensor{view, state.attr("memory"), true}).attr("numpy")();
  }

  [[nodiscard]] nb::object from_state(const char* name) const {
    (void)open();
    return state.attr(name);
  }

  const rondo_api& api;
  const rondo_kernel_call* call;
  nb::handle state;
  int64_t scratch_bytes;
  int32_t ordinal;
  pthread_t thread = pthread_self();
  nb::object completion{};
};

// The arrays of one call. Their memory is safe until it returns, so each is owned by an empty list,
// which gets the true owner only if something still refers to it then.
class Loans {
 public:
  nb::object lend(const rondo_kernel_call& call, uint32_t index, int32_t ordinal) {
    const Loan& loan = loans_.emplace_back(Loan{nb::list(), call.args.tensors[index].tensor->data});
    return kernel_array(call, index, loan.owner, ordinal);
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
  };
  std::vector<Loan> loans_;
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
      object = nb::cast(KernelCall{*callback.api, call, state, callback.scratch_bytes, ordinal});
      values.append(object);
    }
    unpack(call->args, values, [&](uint32_t i) { return loans.lend(*call, i, ordinal); });
    if (const nb::object result = (callback.*function)(*values);
        !result.is_none() && !nb::isinstance<Completion>(result))
      imports.check_kernel_result(result, values);
  } catch (const std::exception&) {
    exception = caught_exception();
  }
  try {
    loans.settle(state);
  } catch (const std::exception&) {
    exception = caught_exception();
  }
  if (exception.is_valid())
    callback.api->kernel_fail(call, 1, report_exception(state, exception, call->task).c_str());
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
      .def("barrier", &KernelCall::barrier,
           "Waits for every block of a sync-start task or a group.")
      .def("defer", &KernelCall::defer, nb::sig("def defer(self) -> Completion"),
           "Keeps the task open past the kernel's return, holding no core.")
      .def_prop_ro("_address", [](Self self) { return address_of(self.open()); });
}

}  // namespace rondo::python
