// rondo.Tensor, and how it is made from and turned into other libraries' arrays.
#pragma once

#include <utility>
#include <vector>

#include "interpreter.h"

namespace rondo::python {

struct Tensor {
  rondo_tensor view;
  nb::object owner;  // Keeps the memory alive.
  // The memory is a worker's, and `owner` is one of the classes of _memory.py.
  bool is_lent = false;
  // The CUDA device that has the memory, or -1. A worker's space for it is found when it is used.
  int32_t ordinal = -1;
  uintptr_t stream = 0;  // In a device kernel, the task's.

  [[nodiscard]] Tensor with_view(const rondo_tensor& other) const {
    return {other, owner, is_lent, ordinal, stream};
  }
};

// A chip's devices: space n is the one with ordinals[n - 1].
struct Devices {
  // Gives a tensor in a device's memory the space that this worker has for that device.
  void place(Tensor& tensor) const {
    if (tensor.ordinal >= 0) tensor.view.space = space_of(tensor.ordinal);
  }
  [[nodiscard]] uint32_t space_of(int32_t ordinal) const;
  [[nodiscard]] int32_t ordinal_of(const rondo_tensor& view) const;

  std::vector<int32_t> ordinals;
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

// The addresses around a view's bytes, from and without the second; equal if it is empty.
std::pair<uintptr_t, uintptr_t> byte_range(const rondo_tensor& view);
rondo_tensor view_of_bytes(uintptr_t low, uintptr_t high, uint32_t space);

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

// Of an array that owns its elements; 0 for any other object.
uint64_t owned_bytes(nb::handle object);

// For any NumPy array, a view that covers its bytes, and no others if it has few enough dimensions.
rondo_tensor footprint_of_ndarray(nb::handle object);

// If it is on, it marks the NumPy arrays that are allocated in this context while it lives.
class AllocationTag {
 public:
  explicit AllocationTag(bool is_on);
  ~AllocationTag();
  AllocationTag(const AllocationTag&) = delete;
  AllocationTag& operator=(const AllocationTag&) = delete;

  [[nodiscard]] bool is_on(nb::handle object) const;

 private:
  nb::object outer_, tag_;
};

// If an orchestration is the caller, these make it wait for the tensor's tasks, and keep its run
// from being recorded, since a replay would not repeat what it does with the memory.
void before_touching(nb::handle tensor);
void before_revealing_address();

// The dtype is one that NumPy has, and `base` keeps the memory alive.
nb::object make_ndarray(const rondo_tensor& view, nb::handle base);

int get_buffer(PyObject* self, Py_buffer* buffer, int flags);
void release_buffer(PyObject* self, Py_buffer* buffer);
nb::object to_numpy(nb::pointer_and_handle<Tensor> self);
nb::object to_dlpack(nb::pointer_and_handle<Tensor> self, const nb::kwargs& options);

// What a kernel gets for one of its views: a NumPy array, unless NumPy cannot show it. `owner`
// keeps the memory alive.
nb::object kernel_array(const rondo_kernel_call& call, uint32_t index, nb::handle owner,
                        int32_t ordinal);
// In a device kernel that has a stream, its device's ordinal; else -1.
int32_t ordinal_of(const rondo_kernel_call& call, const Devices& devices);

// NumPy's basic indexing.
Tensor index_tensor(const Tensor& tensor, nb::handle key);
Tensor transpose(const Tensor& tensor, int dim_a, int dim_b);
Tensor reshape(const Tensor& tensor, const nb::args& shape);
int64_t element_count(const rondo_tensor& view);

void define_tensor(nb::module_& module);

}  // namespace rondo::python
