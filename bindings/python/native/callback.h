// What the runtime's calls into Python have in common.
#pragma once

#include "arguments.h"

namespace rondo::python {

// The `user_data` of a Python orchestration or kernel. The handles are borrowed from the bound
// callable, where the cycle collector can see them.
struct Callback {
  const rondo_api* api;
  nb::handle function;
  nb::handle kernels;  // An orchestration's: a dict of KernelEntry.
  bool takes_call;     // A kernel's, as is the next.
  int64_t scratch_bytes;
  // In a child, where `run_data` is not the binding's, the RunState that serves every run; or None.
  nb::handle child_state;

  // The RunState of _run_state.py.
  [[nodiscard]] nb::handle state(void* run_data) const {
    return child_state.is_none() ? nb::handle(static_cast<PyObject*>(run_data)) : child_state;
  }
};

struct KernelEntry {
  uint32_t index;
  Parameters parameters;
};

// Keeps the exception for the run's caller, and returns its text for the runtime.
inline std::string report_exception(nb::handle state, nb::handle exception, rondo_task_id task) {
  try {
    return nb::bytes(state.attr("fail")(exception, task)).c_str();
  } catch (const nb::python_error& error) {  // Ctrl-C, or no memory.
    return Py_TYPE(error.value().ptr())->tp_name;
  }
}

int32_t call_orchestration(rondo_orch* orch, const rondo_args* args, void* user_data);
int32_t call_kernel(const rondo_kernel_call* call);

void define_orch(nb::module_& module);
void define_kernel_call(nb::module_& module);

}  // namespace rondo::python
