#include "interpreter.h"

#include <pthread.h>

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

struct KeptThreadState {
  ~KeptThreadState() {
    if (state == nullptr || is_finalizing()) return;
    PyEval_RestoreThread(state);
    PyGILState_Release(PyGILState_UNLOCKED);
  }
  PyThreadState* state = nullptr;
};

// os.fork holds the GIL, and takes these steps itself.
thread_local bool forks_outside_python = false;

void before_fork() {
  forks_outside_python = !is_finalizing() && PyGILState_Check() == 0;
  if (!forks_outside_python) return;
  PyGILState_Ensure();
  PyOS_BeforeFork();
}

template <void (*kRestore)()>
void after_fork() {
  if (!forks_outside_python) return;
  kRestore();
  PyGILState_Release(PyGILState_UNLOCKED);
}

}  // namespace

void load_imports() {
  imports = {.ndarray = import_from("numpy", "ndarray"),
             .numpy_scalar = import_from("numpy", "generic"),
             .numpy_floating = import_from("numpy", "floating"),
             .dtype_code = import_from("rondo._dtypes", "dtype_code"),
             .dtype_of_code = import_from("rondo._dtypes", "dtype_of_code"),
             .error_class = import_from("rondo._errors", "error_class"),
             .refusal = import_from("rondo._errors", "refusal"),
             .default_api = import_from("rondo._library", "default_api"),
             .main_thread = import_from("threading", "main_thread"),
             // The public signal.getsignal takes longer than a small run.
             .getsignal = import_from("_signal", "getsignal"),
             .default_int_handler = import_from("signal", "default_int_handler")};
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

void survive_forks() {
  static const int failure = pthread_atfork(before_fork, after_fork<PyOS_AfterFork_Parent>,
                                            after_fork<PyOS_AfterFork_Child>);
  if (failure != 0) throw std::bad_alloc();
}

}  // namespace rondo::python
