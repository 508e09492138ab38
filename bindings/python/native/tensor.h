// rondo.Tensor, and how it is made from and turned into other libraries' arrays.
#pragma once

#include "interpreter.h"

namespace rondo::python {

struct Tensor {
  rondo_tensor view;
  nb::object owner;  // Keeps the memory alive.
  // The memory is a worker's, and `owner` is one of the classes of _memory.py.
  bool is_lent = false;
};

// An array with the access that a task has to it: rondo.In and its siblings.
struct Use {
  nb::object array;
  uint32_t access;
};

// DLPack's type codes.
enum : uint32_t { kInt = 0, kUnsigned = 1, kFloat = 2, kComplex = 5, kBool = 6 };

constexpr uint32_t pack_dtype(uint32_t code, uint32_t bits, uint32_t lanes = 1) {
  return code | bits << 8 | lanes << 16;
}
constexpr int64_t item_bytes(uint32_t dtype) { return (dtype >> 8 & 0xFF) / 8 * (dtype >> 16); }

inline nb::handle tensor_type, use_type;

inline bool is_a(nb::handle object, nb::handle type) {
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr())) != 0;
}

// Views a Tensor, a buffer or a DLPack producer, without a copy.
Tensor to_tensor(nb::handle array);

// From an integer or a sequence of them. Returns how many there are.
uint32_t read_shape(nb::handle shape, int64_t (&extents)[RONDO_MAX_DIMS]);

nb::tuple tuple_of(const int64_t* values, uint32_t count);

void load_numpy();

// The struct module's code for a dtype; null exactly if NumPy lacks it.
const char* buffer_format(uint32_t dtype);

// False for an unusual array, which the buffer protocol can then describe or refuse.
bool read_plain_ndarray(nb::handle object, rondo_tensor& view);
nb::handle ndarray_base(nb::handle array);

// The dtype is one that NumPy has, and `base` keeps the memory alive.
nb::object make_ndarray(const rondo_tensor& view, nb::handle base);

int get_buffer(PyObject* self, Py_buffer* buffer, int flags);
void release_buffer(PyObject* self, Py_buffer* buffer);
nb::object to_numpy(const Tensor& tensor);
nb::object to_dlpack(const Tensor& tensor, const nb::kwargs& options);

// NumPy's basic indexing.
Tensor index_tensor(const Tensor& tensor, nb::handle key);
Tensor transpose(const Tensor& tensor, int dim_a, int dim_b);
Tensor reshape(const Tensor& tensor, const nb::args& shape);
int64_t element_count(const rondo_tensor& view);

void define_tensor(nb::module_& module);

}  // namespace rondo::python
