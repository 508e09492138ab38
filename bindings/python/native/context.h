// Python's context variables, which hold np.errstate among other things.
#pragma once

#include "interpreter.h"

namespace rondo::python {

inline nb::object copy_current_context() { return checked(PyContext_CopyCurrent()); }

// Whether two copies that were never entered are known to hold the very same objects. `==` would
// compare the values, which may be slow, raise, or call two distinct lists the same. A copy refers
// to one object alone, its immutable map of variables, and shares that with its original.
inline bool share_their_variables(nb::handle a, nb::handle b) {
  const auto variables_of = [](nb::handle context) {
    PyObject* found = nullptr;
    const visitproc note = [](PyObject* object, void* out) {
      *static_cast<PyObject**>(out) = object;
      return 0;
    };
    Py_TYPE(context.ptr())->tp_traverse(context.ptr(), note, static_cast<void*>(&found));
    return found;
  };
  return variables_of(a) == variables_of(b);
}

// While it lives, this thread is in a copy of a context, so what it sets reaches nobody else. None
// leaves the thread where it is.
class InContext {
 public:
  explicit InContext(nb::handle context) {
    if (context.is_none()) return;
    copy_ = checked(PyContext_Copy(context.ptr()));
    if (PyContext_Enter(copy_.ptr()) != 0) throw nb::python_error();
  }
  ~InContext() {
    if (copy_.is_valid() && PyContext_Exit(copy_.ptr()) != 0) PyErr_WriteUnraisable(copy_.ptr());
  }
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;

 private:
  nb::object copy_;
};

}  // namespace rondo::python
