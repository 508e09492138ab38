// NumPy arrays through NumPy's own C API, which is several times as fast as the buffer protocol.
#include <string_view>

#include "tensor.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#define NPY_TARGET_VERSION NPY_1_23_API_VERSION
#include <numpy/arrayobject.h>

namespace rondo::python {
namespace {

struct Dtype {
  uint32_t packed;
  int number;
  const char* buffer_format;
};

constexpr Dtype kDtypes[] = {{RONDO_F32, NPY_FLOAT32, "f"},
                             {RONDO_F64, NPY_FLOAT64, "d"},
                             {RONDO_I32, NPY_INT32, "i"},
                             {RONDO_I64, NPY_INT64, sizeof(long) == 8 ? "l" : "q"},
                             {RONDO_F16, NPY_FLOAT16, "e"},
                             {RONDO_I8, NPY_INT8, "b"},
                             {RONDO_I16, NPY_INT16, "h"},
                             {RONDO_U8, NPY_UINT8, "B"},
                             {RONDO_U16, NPY_UINT16, "H"},
                             {RONDO_U32, NPY_UINT32, "I"},
                             {RONDO_U64, NPY_UINT64, sizeof(long) == 8 ? "L" : "Q"},
                             {pack_dtype(kBool, 8), NPY_BOOL, "?"},
                             {pack_dtype(kComplex, 64), NPY_COMPLEX64, "Zf"},
                             {pack_dtype(kComplex, 128), NPY_COMPLEX128, "Zd"}};

template <auto kField, class Value>
const Dtype* find_dtype(Value value) {
  for (const Dtype& dtype : kDtypes) {
    if (dtype.*kField == value) return &dtype;
  }
  return nullptr;
}

PyArrayObject* as_array(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

// 0 if there is none. ml_dtypes, which safetensors and JAX use, adds bfloat16 to NumPy under a
// number that varies, and such an array has neither the buffer protocol nor DLPack.
uint32_t packed_dtype_of(PyArrayObject* array) {
  if (const Dtype* known = find_dtype<&Dtype::number>(PyArray_TYPE(array))) return known->packed;
  const std::string_view name = PyArray_DESCR(array)->typeobj->tp_name;
  return name == "ml_dtypes.bfloat16" || name == "bfloat16" ? uint32_t{RONDO_BF16} : 0;
}

}  // namespace

void load_numpy() {
  if (_import_array() < 0) throw nb::python_error();
}

const char* buffer_format(uint32_t dtype) {
  const Dtype* const known = find_dtype<&Dtype::packed>(dtype);
  return known != nullptr ? known->buffer_format : nullptr;
}

bool read_plain_ndarray(nb::handle object, rondo_tensor& view) {
  PyArrayObject* const array = as_array(object);
  const uint32_t dtype = packed_dtype_of(array);
  if (dtype == 0 || !PyArray_ISNOTSWAPPED(array) || PyArray_NDIM(array) > RONDO_MAX_DIMS)
    return false;
  view = {};
  view.data = PyArray_DATA(array);
  view.dtype = dtype;
  view.ndim = PyArray_NDIM(array);
  view.flags = PyArray_ISWRITEABLE(array) ? 0 : RONDO_TENSOR_READ_ONLY;
  const int64_t bytes = item_bytes(view.dtype);
  for (int d = 0; d < PyArray_NDIM(array); ++d) {
    if (PyArray_STRIDE(array, d) % bytes != 0) return false;
    view.shape[d] = PyArray_DIM(array, d);
    view.strides[d] = PyArray_STRIDE(array, d) / bytes;
  }
  return true;
}

nb::handle ndarray_base(nb::handle array) {
  PyObject* const base = PyArray_BASE(as_array(array));
  return base != nullptr ? base : Py_None;
}

uint64_t owned_bytes(nb::handle object) {
  const bool owns =
      PyArray_Check(object.ptr()) && PyArray_CHKFLAGS(as_array(object), NPY_ARRAY_OWNDATA);
  return owns ? PyArray_NBYTES(as_array(object)) : 0;
}

// An element becomes a further dimension of bytes. Where that makes too many, the innermost ones
// are covered by the one run of bytes around them.
rondo_tensor footprint_of_ndarray(nb::handle object) {
  PyArrayObject* const array = as_array(object);
  if (rondo_tensor plain; PyArray_ISALIGNED(array) && read_plain_ndarray(object, plain))
    return plain;
  if (PyArray_NBYTES(array) == 0) return view_of_bytes(0, 0, 0);
  rondo_tensor view{};
  view.dtype = RONDO_U8;
  view.flags = PyArray_ISWRITEABLE(array) ? 0 : RONDO_TENSOR_READ_ONLY;
  uintptr_t low = address_of(PyArray_DATA(array)), high = low + PyArray_ITEMSIZE(array);
  for (int d = 0; d < PyArray_NDIM(array); ++d) {
    const int64_t extent = PyArray_DIM(array, d), stride = PyArray_STRIDE(array, d);
    if (extent > 1 && view.ndim < RONDO_MAX_DIMS - 1) {
      view.shape[view.ndim] = extent;
      view.strides[view.ndim++] = stride;
    } else {
      (stride < 0 ? low : high) += (extent - 1) * stride;
    }
  }
  view.data = pointer_at<void>(low);
  view.shape[view.ndim] = static_cast<int64_t>(high - low);
  view.strides[view.ndim++] = 1;
  return view;
}

// An array remembers the capsule of the allocator that made it. The tag is a further capsule of the
// allocator in force, and keeps the true one alive.
AllocationTag::AllocationTag(bool is_on) {
  if (!is_on) return;
  constexpr const char* kName = "mem_handler";
  const nb::object outer = checked(PyDataMem_GetHandler());
  tag_ = checked(PyCapsule_New(PyCapsule_GetPointer(outer.ptr(), kName), kName, [](PyObject* tag) {
    Py_XDECREF(static_cast<PyObject*>(PyCapsule_GetContext(tag)));
  }));
  PyCapsule_SetContext(tag_.ptr(), outer.inc_ref().ptr());
  outer_ = checked(PyDataMem_SetHandler(tag_.ptr()));
}

AllocationTag::~AllocationTag() {
  if (outer_.is_valid() && !nb::steal(PyDataMem_SetHandler(outer_.ptr())).is_valid())
    PyErr_WriteUnraisable(outer_.ptr());
}

bool AllocationTag::is_on(nb::handle object) const {
  return PyArray_Check(object.ptr()) && PyArray_HANDLER(as_array(object)) == tag_.ptr();
}

nb::object make_ndarray(const rondo_tensor& view, nb::handle base) {
  npy_intp shape[RONDO_MAX_DIMS], strides[RONDO_MAX_DIMS];
  for (uint32_t d = 0; d < view.ndim; ++d) {
    shape[d] = view.shape[d];
    strides[d] = view.strides[d] * item_bytes(view.dtype);
  }
  static std::max_align_t nothing;  // For null, NumPy would allocate.
  const int flags = (view.flags & RONDO_TENSOR_READ_ONLY) != 0 ? 0 : NPY_ARRAY_WRITEABLE;
  nb::object array = nb::steal(
      PyArray_New(&PyArray_Type, view.ndim, shape, find_dtype<&Dtype::packed>(view.dtype)->number,
                  strides, view.data != nullptr ? view.data : &nothing, 0, flags, nullptr));
  if (!array.is_valid() || PyArray_SetBaseObject(as_array(array), base.inc_ref().ptr()) != 0)
    throw nb::python_error();
  return array;
}

}  // namespace rondo::python
