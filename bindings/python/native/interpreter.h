// What the extension needs of the interpreter: the package's Python half, and the GIL.
#pragma once

#include <nanobind/nanobind.h>
#include <rondo/api.h>

#include <string>

namespace rondo::python {

namespace nb = nanobind;

// Looked up once, and never released: callbacks may need them while the interpreter shuts down.
struct Imports {
  nb::handle ndarray, numpy_scalar, numpy_floating;
  nb::handle dtype_code, dtype_of_code, as_number;
  nb::handle check_subclass, take_dlpack, device_array_type, current_ordinal;
  nb::handle check_kernel_result, check_orchestration_result;
  nb::handle error_class, refusal, default_api;
  nb::handle main_thread, getsignal, default_int_handler, is_event_loops_handler;
  nb::handle contexts_name;
};
inline Imports imports;
void load_imports();

// Raises the rondo.Error of this status.
[[noreturn]] void raise_error(rondo_status status, const std::string& message);

// Takes the new reference that a function of Python's has returned, or throws its exception.
inline nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

// The exception that is being handled, as a Python object.
nb::object caught_exception();

// For a hook, whose exception has nobody to go to but sys.unraisablehook.
template <class... Arguments>
void call_unheard(nb::handle function, Arguments... arguments) {
  try {
    function(arguments...);
  } catch (nb::python_error& error) {
    error.discard_as_unraisable(function);
  }
}

// As rondo_worker_options.on_thread. `function` is a Python one.
void call_thread_hook(void* function, uint32_t core, int32_t starting);

// Holds the GIL on any thread. One of the runtime's threads keeps its Python state until it ends,
// since making that state costs more than a small kernel does.
class EnterPython {
 public:
  EnterPython();
  ~EnterPython() { PyGILState_Release(state_); }
  EnterPython(const EnterPython&) = delete;
  EnterPython& operator=(const EnterPython&) = delete;

 private:
  PyGILState_STATE state_;
};

// Releases the GIL. A daemon thread that wants it back while the interpreter shuts down sleeps for
// ever, since Python would end it by an unwinding that nanobind's frames do not survive.
class LeavePython {
 public:
  LeavePython() = default;
  ~LeavePython();
  LeavePython(const LeavePython&) = delete;
  LeavePython& operator=(const LeavePython&) = delete;

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

template <class Call>
rondo_status without_gil(Call call) {
  const LeavePython left;
  return call();
}

// From now on, Python goes on working in a child that the runtime forks. The first function is
// called before each such fork, and the second in the child.
void survive_forks(nb::handle before, nb::handle in_child);

template <class T>
T* pointer_at(uintptr_t address) {
  return reinterpret_cast<T*>(address);
}

template <class T>
uintptr_t address_of(T* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

}  // namespace rondo::python
