// Views of a Tensor, with Python's meanings: negative indices wrap, and slices are clamped.
#include <algorithm>
#include <span>

#include "tensor.h"

namespace rondo::python {
namespace {

// Walks the dimensions of one view, and builds the other.
class Indexer {
 public:
  explicit Indexer(const rondo_tensor& from) : from_(from), to_(from) { to_.ndim = 0; }

  void slice(PyObject* key) {
    Py_ssize_t start = 0, stop = 0, step = 0;
    if (PySlice_Unpack(key, &start, &stop, &step) != 0) throw nb::python_error();
    const Py_ssize_t count = PySlice_AdjustIndices(from_.shape[dim_], &start, &stop, step);
    if (count > 0) offset_ += start * from_.strides[dim_];
    append(count, from_.strides[dim_] * (count > 1 ? step : 1));
    ++dim_;
  }

  void pick(PyObject* key) {
    if (PyBool_Check(key) || PyIndex_Check(key) == 0)
      throw nb::type_error("a tensor is indexed by integers, slices, None and ...");
    const Py_ssize_t index = PyNumber_AsSsize_t(key, PyExc_IndexError);
    if (index == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
    const Py_ssize_t extent = from_.shape[dim_];
    if (index < -extent || index >= extent) {
      PyErr_Format(PyExc_IndexError, "index %zd is outside dimension %u, which has %zd elements",
                   index, dim_, extent);
      throw nb::python_error();
    }
    offset_ += (index < 0 ? index + extent : index) * from_.strides[dim_++];
  }

  void keep(size_t count) {
    for (; count > 0; --count, ++dim_) append(from_.shape[dim_], from_.strides[dim_]);
  }

  void append(int64_t extent, int64_t stride) {
    if (to_.ndim == RONDO_MAX_DIMS) throw nb::index_error("the view has too many dimensions");
    to_.shape[to_.ndim] = extent;
    to_.strides[to_.ndim++] = stride;
  }

  rondo_tensor finish() {
    keep(from_.ndim - dim_);
    to_.data = pointer_at<void>(address_of(from_.data) + offset_ * item_bytes(from_.dtype));
    return to_;
  }

 private:
  const rondo_tensor& from_;
  rondo_tensor to_;
  uint32_t dim_ = 0;
  int64_t offset_ = 0;
};

uint32_t wrap_dim(int dim, uint32_t ndim) {
  const int count = static_cast<int>(ndim);
  if (dim < -count || dim >= count) throw nb::index_error("the tensor has no such dimension");
  return dim < 0 ? dim + count : dim;
}

void infer_extent(std::span<int64_t> shape, int64_t elements) {
  const auto unknown = std::ranges::find(shape, -1);
  if (unknown == shape.end()) return;
  for (const int64_t extent : shape) {
    if (extent > 0) elements /= extent;
  }
  *unknown = elements;
}

}  // namespace

Tensor index_tensor(const Tensor& tensor, nb::handle key) {
  PyObject* const single = key.ptr();
  const auto keys = PyTuple_Check(single)
                        ? std::span<PyObject* const>(PySequence_Fast_ITEMS(single), Py_SIZE(single))
                        : std::span<PyObject* const>(&single, 1);
  const size_t ellipses = std::ranges::count(keys, Py_Ellipsis);
  const size_t named = keys.size() - ellipses - std::ranges::count(keys, Py_None);
  if (ellipses > 1) throw nb::index_error("an index has at most one ellipsis");
  if (named > tensor.view.ndim) throw nb::index_error("too many indices for the tensor");

  Indexer indexer(tensor.view);
  for (PyObject* const item : keys) {
    if (PySlice_Check(item)) {
      indexer.slice(item);
    } else if (item == Py_Ellipsis) {
      indexer.keep(tensor.view.ndim - named);
    } else if (item == Py_None) {
      indexer.append(1, 0);
    } else {
      indexer.pick(item);
    }
  }
  return tensor.with_view(indexer.finish());
}

Tensor transpose(const Tensor& tensor, int dim_a, int dim_b) {
  const uint32_t a = wrap_dim(dim_a, tensor.view.ndim), b = wrap_dim(dim_b, tensor.view.ndim);
  Tensor result = tensor;
  std::swap(result.view.shape[a], result.view.shape[b]);
  std::swap(result.view.strides[a], result.view.strides[b]);
  return result;
}

Tensor reshape(const Tensor& tensor, const nb::args& shape) {
  int64_t extents[RONDO_MAX_DIMS];
  const uint32_t ndim =
      read_shape(shape.size() == 1 ? nb::handle(shape[0]) : nb::handle(shape), extents);
  infer_extent({extents, ndim}, element_count(tensor.view));
  const auto* api = pointer_at<const rondo_api>(nb::cast<uintptr_t>(imports.default_api()));
  Tensor result = tensor;
  if (api->tensor_reshape(&result.view, &tensor.view, ndim, extents) == RONDO_OK) return result;
  const nb::str message =
      nb::str("a tensor of shape {} and strides {} has no view of shape {}")
          .format(tuple_of(tensor.view.shape, tensor.view.ndim),
                  tuple_of(tensor.view.strides, tensor.view.ndim), tuple_of(extents, ndim));
  raise_error(RONDO_INVALID_ARGUMENT, message.c_str());
}

std::pair<uintptr_t, uintptr_t> byte_range(const rondo_tensor& view) {
  const int64_t item = item_bytes(view.dtype);
  uintptr_t low = address_of(view.data), high = low + item;
  for (uint32_t d = 0; d < view.ndim; ++d) {
    if (view.shape[d] == 0) return {0, 0};
    const int64_t reach = (view.shape[d] - 1) * view.strides[d] * item;
    (reach < 0 ? low : high) += reach;
  }
  return {low, high};
}

rondo_tensor view_of_bytes(uintptr_t low, uintptr_t high, uint32_t space) {
  rondo_tensor view{};
  view.dtype = RONDO_U8;
  view.ndim = 1;
  view.strides[0] = 1;
  if (low >= high) return view;
  view.data = pointer_at<void>(low);
  view.shape[0] = static_cast<int64_t>(high - low);
  view.space = space;
  return view;
}

int64_t element_count(const rondo_tensor& view) {
  int64_t count = 1;
  for (const int64_t extent : std::span(view.shape, view.ndim)) count *= extent;
  return count;
}

}  // namespace rondo::python
