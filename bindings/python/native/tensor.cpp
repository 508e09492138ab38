// The Python faces of Tensor and Use.
#include "tensor.h"

#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstring>

namespace rondo::python {
namespace {

using namespace nb::literals;

Tensor reverse_dims(Tensor tensor) {
  std::reverse(tensor.view.shape, tensor.view.shape + tensor.view.ndim);
  std::reverse(tensor.view.strides, tensor.view.strides + tensor.view.ndim);
  return tensor;
}

nb::str describe(const Tensor& tensor) {
  const rondo_tensor& view = tensor.view;
  return nb::str("Tensor(shape={}, dtype={}{}{})")
      .format(tuple_of(view.shape, view.ndim), imports.dtype_of_code(view.dtype),
              view.space != 0 ? nb::str(", space={}").format(view.space) : nb::str(""),
              (view.flags & RONDO_TENSOR_READ_ONLY) != 0 ? ", readonly=True" : "");
}

Tensor with_view(const Tensor& like, uintptr_t descriptor) {
  return like.with_view(*pointer_at<const rondo_tensor>(descriptor));
}

// Python's defaults would answer without looking at the elements, or read their bytes as text.
[[noreturn]] void refuse_to_compute() {
  throw nb::type_error("a Tensor is only a view, and has no value; use tensor.numpy()");
}

nb::object compare(const Tensor& /*tensor*/, nb::handle other) {
  if (!other.is_none()) refuse_to_compute();
  return nb::not_implemented();
}

template <class Value>
Value convert(const Tensor& /*tensor*/) {
  refuse_to_compute();
}

Tensor without_read_only(Tensor tensor) {
  tensor.view.flags &= ~uint32_t{RONDO_TENSOR_READ_ONLY};
  return tensor;
}

template <uint32_t kAccess>
void define_use(nb::module_& module, const char* name, const char* doc) {
  module.def(
      name,
      [](nb::object array) {
        return Use{std::move(array), kAccess};
      },
      "array"_a.none(), doc);
}

Use without_dependencies(nb::object array) {
  if (!is_a(array, use_type)) return {std::move(array), RONDO_NO_DEP};
  const Use& inner = nb::cast<const Use&>(array);
  return {inner.array, inner.access | RONDO_NO_DEP};
}

}  // namespace

nb::tuple tuple_of(const int64_t* values, uint32_t count) {
  nb::list items;
  for (uint32_t i = 0; i < count; ++i) items.append(values[i]);
  return nb::tuple(items);
}

void define_tensor(nb::module_& module) {
  static const PyType_Slot slots[] = {
      {Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)},
      {Py_bf_releasebuffer, reinterpret_cast<void*>(release_buffer)},
      {0, nullptr}};
  nb::class_<Devices>(module, "Devices").def(nb::init<std::vector<int32_t>>());

  using Self = const Tensor&;
  tensor_type =
      nb::class_<Tensor>(
          module, "Tensor", nb::type_slots(slots), nb::is_final(),
          "A view of memory, which it keeps alive. It computes nothing: `numpy()` is for that.")
          .def(
              "__init__",
              [](Tensor* self, nb::handle array) { new (self) Tensor(to_tensor(array)); },
              nb::sig("def __init__(self, array: object, /) -> None"),
              "Views anything with the buffer protocol or DLPack, without a copy.")
          .def_prop_ro(
              "shape", [](Self self) { return tuple_of(self.view.shape, self.view.ndim); },
              nb::sig("def shape(self) -> tuple[int, ...]"))
          .def_prop_ro(
              "strides", [](Self self) { return tuple_of(self.view.strides, self.view.ndim); },
              nb::sig("def strides(self) -> tuple[int, ...]"), "In elements.")
          .def_prop_ro("ndim", [](Self self) { return self.view.ndim; })
          .def_prop_ro("size", [](Self self) { return element_count(self.view); })
          .def_prop_ro("itemsize", [](Self self) { return item_bytes(self.view.dtype); })
          .def_prop_ro(
              "dtype", [](Self self) { return imports.dtype_of_code(self.view.dtype); },
              nb::sig("def dtype(self) -> typing.Any"),
              "A NumPy dtype; where NumPy has none, \"bfloat16\" or DLPack's packed triple.")
          .def_prop_ro("readonly",
                       [](Self self) { return (self.view.flags & RONDO_TENSOR_READ_ONLY) != 0; })
          .def_prop_ro(
              "space", [](Self self) { return self.view.space; },
              "0 for this process; n for a chip's device n - 1, or a host's child n - 1.")
          .def_prop_ro(
              "address",
              [](Self self) {
                before_revealing_address();
                return address_of(self.view.data);
              },
              "Of the element at index 0, ..., 0.")
          .def_prop_ro("T", reverse_dims)
          .def("__len__",
               [](Self self) {
                 if (self.view.ndim == 0) throw nb::type_error("the tensor has no dimensions");
                 return self.view.shape[0];
               })
          .def("__getitem__", index_tensor, "key"_a.none(),
               nb::sig("def __getitem__(self, key: typing.SupportsIndex | slice | "
                       "types.EllipsisType | None | tuple[typing.SupportsIndex | slice | "
                       "types.EllipsisType | None, ...]) -> Tensor"),
               "NumPy's basic indexing. The result is always a view, if need be of one element.")
          .def("transpose", transpose, "dim_a"_a, "dim_b"_a)
          .def("reshape", reshape,
               nb::sig("def reshape(self, *shape: int | collections.abc.Sequence[int]) -> Tensor"),
               "Refused if it would need a copy. One extent may be -1.")
          .def("numpy", to_numpy, nb::sig("def numpy(self) -> numpy.typing.NDArray[typing.Any]"),
               "The same memory. In an orchestration it first waits for the tasks that use it.")
          // NumPy prefers the buffer protocol, and comes here only to learn why that failed.
          .def(
              "__array__",
              [](nb::pointer_and_handle<Tensor> self, const nb::args&, const nb::kwargs&) {
                return to_numpy(self);
              },
              nb::sig("def __array__(self, *args: object, **kwargs: object) -> "
                      "typing.Any"))
          .def("__dlpack__", to_dlpack,
               nb::sig("def __dlpack__(self, **options: object) -> typing.Any"))
          .def(
              "__dlpack_device__",
              [](Self self) {
                return self.ordinal < 0 ? nb::make_tuple(1, 0) : nb::make_tuple(2, self.ordinal);
              },
              nb::sig("def __dlpack_device__(self) -> tuple[int, int]"))
          .def("__eq__", compare, "other"_a.none(),
               nb::sig("def __eq__(self, other: object) -> bool"))
          .def("__ne__", compare, "other"_a.none(),
               nb::sig("def __ne__(self, other: object) -> bool"))
          .def("__hash__", [](Self self) { return address_of(&self); })
          .def("__bool__", convert<bool>)
          .def("__int__", convert<int64_t>)
          .def("__float__", convert<double>)
          .def("_writable", without_read_only)
          .def("_placed",
               [](Tensor self, const Devices& devices) {
                 devices.place(self);
                 return self;
               })
          .def("__repr__", describe)
          .def_prop_ro("_address", [](Self self) { return address_of(&self.view); })
          .def_prop_ro("_owner", [](Self self) { return self.owner; })
          .def("_with_view", with_view)
          .def_static("_lent", [](uintptr_t descriptor, nb::object owner, const Devices& devices) {
            const rondo_tensor& view = *pointer_at<const rondo_tensor>(descriptor);
            return Tensor{view, std::move(owner), true, devices.ordinal_of(view)};
          });

  use_type = nb::class_<Use>(module, "Use", nb::is_final(), "An array with its access.")
                 .def(nb::init<nb::object, uint32_t>(), "array"_a.none(), "access"_a)
                 .def_ro("array", &Use::array)
                 .def_ro("access", &Use::access);
  define_use<RONDO_IN>(module, "In", "Read.");
  define_use<RONDO_OUT>(module, "Out", "Every element is written, and none is read first.");
  define_use<RONDO_INOUT>(module, "InOut", "Read and written.");
  define_use<RONDO_COMMUTE>(
      module, "Commute", "Read and written, by one task at a time, in any order among its kind.");
  define_use<RONDO_INTO_SUM>(module, "IntoSum",
                             "The task gets an array of zeros, which is then added to this one.");
  define_use<RONDO_INTO_PRODUCT>(module, "IntoProduct", "As `IntoSum`, with ones, and multiplied.");
  define_use<RONDO_INTO_MIN>(module, "IntoMin", "As `IntoSum`, keeping the lesser elements.");
  define_use<RONDO_INTO_MAX>(module, "IntoMax", "As `IntoSum`, keeping the greater elements.");
  module.def("NoDep", without_dependencies, "array"_a.none(),
             "Passed and kept alive, but orders nothing. It may wrap `In`, `Out` or `InOut`.");
}

}  // namespace rondo::python
