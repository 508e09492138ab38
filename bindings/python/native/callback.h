// What the runtime's calls into Python have in common.
#pragma once

#include "arguments.h"

namespace rondo::python {

// The `user_data` of a Python orchestration or kernel. The handles are borrowed from the bound
// callable, where the cycle collector can see them.
struct Callback {
  const rondo_api* api;
  nb::handle function;
  nb::handle device_function;  // A kernel's, as are the next two.
  bool takes_call;
  int64_t scratch_bytes;
  nb::handle kernels;  // A dict of KernelEntry.
  bool is_static;      // False for a kernel.
  uint32_t executor_count;
  Devices devices;
  // A dict of the RunStates of _run_state.py, by their runs' `run_data`. In a child, where that is
  // not the binding's, the one under 0 serves every run.
  nb::handle states;
  bool is_in_child;

  [[nodiscard]] nb::object state(void* run_data) const {
    return states[nb::int_(is_in_child ? 0 : address_of(run_data))];
  }
};

struct KernelEntry {
  uint32_t index;
  Parameters parameters;
  bool is_child;
  nb::object run_scalar_types;  // A child's, as a str.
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
int32_t call_device_kernel(const rondo_kernel_call* call);

void define_orch(nb::module_& module);
void define_kernel_call(nb::module_& module);

}  // namespace rondo::python
