#include "interpreter.h"

#include <pthread.h>
#include <unistd.h>

namespace rondo::python {
namespace {

nb::handle import_from(const char* module, const char* name) {
  return nb::object(nb::module_::import_(module).attr(name)).release();
}

bool is_finalizing() {
#if PY_VERSION_HEX >= 0x030D0000
  return Py_IsFinalizing() != 0;
#else
  return _Py_IsFinalizing() != 0;
#endif
}

// See LeavePython.
void take_gil_or_sleep(PyThreadState* state) {
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    while (true) pause();
  }
}

struct KeptThreadState {
  ~KeptThreadState() {
    if (state == nullptr || is_finalizing()) return;
    take_gil_or_sleep(state);
    PyGILState_Release(PyGILState_UNLOCKED);
  }
  PyThreadState* state = nullptr;
};

// os.fork holds the GIL, and takes these steps itself.
thread_local bool forks_outside_python = false;
nb::handle before_fork_hook, in_child_hook;

void call_hook(nb::handle hook) {
  if (!nb::steal(PyObject_CallNoArgs(hook.ptr())).is_valid()) PyErr_WriteUnraisable(hook.ptr());
}

void before_fork() {
  forks_outside_python = !is_finalizing() && PyGILState_Check() == 0;
  if (!forks_outside_python) return;
  PyGILState_Ensure();
  call_hook(before_fork_hook);
  PyOS_BeforeFork();
}

void after_fork_in_parent() {
  if (!forks_outside_python) return;
  PyOS_AfterFork_Parent();
  PyGILState_Release(PyGILState_UNLOCKED);
}

void after_fork_in_child() {
  if (!forks_outside_python) return;
  PyOS_AfterFork_Child();
  call_hook(in_child_hook);
  PyEval_SaveThread();  // The state stays: an interpreter does not outlive its last one.
}

}  // namespace

void load_imports() {
  imports = {
      .ndarray = import_from("numpy", "ndarray"),
      .numpy_scalar = import_from("numpy", "generic"),
      .numpy_floating = import_from("numpy", "floating"),
      .dtype_code = import_from("rondo._dtypes", "dtype_code"),
      .dtype_of_code = import_from("rondo._dtypes", "dtype_of_code"),
      .as_number = import_from("rondo._scalars", "as_number"),
      .check_subclass = import_from("rondo._arrays", "check_subclass"),
      .take_dlpack = import_from("rondo._arrays", "take_dlpack"),
      .device_array_type = import_from("rondo._arrays", "DeviceArray"),
      .current_ordinal = import_from("rondo._cuda", "current_ordinal"),
      .check_kernel_result = import_from("rondo._results", "check_kernel_result"),
      .check_orchestration_result = import_from("rondo._results", "check_orchestration_result"),
      .error_class = import_from("rondo._errors", "error_class"),
      .refusal = import_from("rondo._errors", "refusal"),
      .default_api = import_from("rondo._library", "default_api"),
      .main_thread = import_from("threading", "main_thread"),
      // The public signal.getsignal takes longer than a small run.
      .getsignal = import_from("_signal", "getsignal"),
      .default_int_handler = import_from("signal", "default_int_handler"),
      .is_event_loops_handler = import_from("rondo._cancel", "is_event_loops_handler"),
      .contexts_name = PyUnicode_InternFromString("contexts")};
}

void raise_error(rondo_status status, const std::string& message) {
  PyErr_SetString(imports.error_class(status).ptr(), message.c_str());
  throw nb::python_error();
}

nb::object caught_exception() {
  try {
    throw;
  } catch (const nb::python_error& error) {
    return nb::borrow(error.value());
  } catch (const std::exception& error) {
    return nb::handle(PyExc_RuntimeError)(error.what());
  }
}

EnterPython::EnterPython() {
  if (PyGILState_GetThisThreadState() == nullptr) {
    thread_local KeptThreadState kept;
    PyGILState_Ensure();
    kept.state = PyEval_SaveThread();
  }
  state_ = PyGILState_Ensure();
}

void call_thread_hook(void* function, uint32_t core, int32_t starting) {
  if (is_finalizing()) return;
  const EnterPython entered;
  call_unheard(static_cast<PyObject*>(function), core, starting != 0);
}

LeavePython::~LeavePython() { take_gil_or_sleep(state_); }

void survive_forks(nb::handle before, nb::handle in_child) {
  if (!before_fork_hook.is_valid()) {
    before_fork_hook = before.inc_ref();
    in_child_hook = in_child.inc_ref();
  }
  static const int failure = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
  if (failure != 0) throw std::bad_alloc();
}

}  // namespace rondo::python
