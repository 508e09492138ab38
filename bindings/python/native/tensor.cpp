// The Python faces of Tensor and Use. _native.pyi documents them.
#include "tensor.h"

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
  return {*pointer_at<const rondo_tensor>(descriptor), like.owner, like.is_lent};
}

template <uint32_t kAccess>
void define_use(nb::module_& module, const char* name) {
  module.def(name, [](nb::object array) { return Use{std::move(array), kAccess}; });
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
  using Self = const Tensor&;
  tensor_type =
      nb::class_<Tensor>(module, "Tensor", nb::type_slots(slots), nb::is_final())
          .def("__init__",
               [](Tensor* self, nb::handle array) { new (self) Tensor(to_tensor(array)); })
          .def_prop_ro("shape", [](Self self) { return tuple_of(self.view.shape, self.view.ndim); })
          .def_prop_ro("strides",
                       [](Self self) { return tuple_of(self.view.strides, self.view.ndim); })
          .def_prop_ro("ndim", [](Self self) { return self.view.ndim; })
          .def_prop_ro("size", [](Self self) { return element_count(self.view); })
          .def_prop_ro("itemsize", [](Self self) { return item_bytes(self.view.dtype); })
          .def_prop_ro("dtype", [](Self self) { return imports.dtype_of_code(self.view.dtype); })
          .def_prop_ro("readonly",
                       [](Self self) { return (self.view.flags & RONDO_TENSOR_READ_ONLY) != 0; })
          .def_prop_ro("space", [](Self self) { return self.view.space; })
          .def_prop_ro("address", [](Self self) { return address_of(self.view.data); })
          .def_prop_ro("T", reverse_dims)
          .def("__len__",
               [](Self self) {
                 if (self.view.ndim == 0) throw nb::type_error("the tensor has no dimensions");
                 return self.view.shape[0];
               })
          .def("__getitem__", index_tensor, "key"_a.none())
          .def("transpose", transpose, "dim_a"_a, "dim_b"_a)
          .def("reshape", reshape)
          .def("numpy", to_numpy)
          // NumPy prefers the buffer protocol, and comes here only to learn why that failed.
          .def("__array__",
               [](Self self, const nb::args&, const nb::kwargs&) { return to_numpy(self); })
          .def("__dlpack__", to_dlpack)
          .def("__dlpack_device__", [](Self) { return nb::make_tuple(1, 0); })
          .def("__repr__", describe)
          .def_prop_ro("_address", [](Self self) { return address_of(&self.view); })
          .def_prop_ro("_owner", [](Self self) { return self.owner; })
          .def("_with_view", with_view)
          .def_static("_lent", [](uintptr_t descriptor, nb::object owner) {
            return Tensor{*pointer_at<const rondo_tensor>(descriptor), std::move(owner), true};
          });

  use_type = nb::class_<Use>(module, "Use", nb::is_final())
                 .def_ro("array", &Use::array)
                 .def_ro("access", &Use::access);
  define_use<RONDO_IN>(module, "In");
  define_use<RONDO_OUT>(module, "Out");
  define_use<RONDO_INOUT>(module, "InOut");
  module.def("NoDep", without_dependencies);
}

}  // namespace rondo::python
