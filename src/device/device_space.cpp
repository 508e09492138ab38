#include "device/device_space.h"

#include <cinttypes>

#include "base/array.h"
#include "tensor/box.h"
#include "tensor/tensor.h"

namespace rondo {
namespace {

// The same elements as a view of bytes that a port can copy, if they are laid out for that.
bool as_bytes(rondo_tensor& view) {
  if (view.ndim == RONDO_MAX_DIMS) return false;
  const int64_t element = element_bytes(view.dtype);
  int64_t extent = element;
  for (uint32_t d = view.ndim; d-- > 0;) {
    view.strides[d] = view.shape[d] == 1 ? extent : view.strides[d] * element;
    if (view.strides[d] < extent) return false;
    extent += view.strides[d] * (view.shape[d] - 1);
  }
  view.dtype = RONDO_U8;
  view.shape[view.ndim] = element;
  view.strides[view.ndim++] = 1;
  return true;
}

// A stand-in for a device's view, packed in this process.
class Staged {
 public:
  Status open(const rondo_tensor& view, const Allocator& allocator, rondo_error* error) {
    original_ = view;
    view_ = view;
    if (view.space == 0) return RONDO_OK;
    box_ = box_around(footprint_of(view));
    if (!memory_.reserve(allocator, bytes_in(box_)) || !move_into_packed(view_, box_, address())) {
      return fail(error, RONDO_OUT_OF_MEMORY,
                  "out of memory for %" PRIu64 " bytes to rearrange a view in", bytes_in(box_));
    }
    return RONDO_OK;
  }
  [[nodiscard]] const rondo_tensor& view() const { return view_; }

  Status transfer(platform::Devices& port, bool to_device, rondo_error* error) const {
    Status status = RONDO_OK;
    if (original_.space == 0) return status;
    for_each_box(footprint_of(original_), [&](const Box& box) {
      const rondo_tensor there = view_of(box, original_.space);
      rondo_tensor here = view_of(box, 0);
      if (status == RONDO_OK && move_into_packed(here, box_, address()))
        status =
            platform::copy_now(port, to_device ? there : here, to_device ? here : there, error);
    });
    return status;
  }

 private:
  [[nodiscard]] uint64_t address() const { return reinterpret_cast<uintptr_t>(memory_.data()); }

  rondo_tensor original_{};
  rondo_tensor view_{};
  Box box_{};
  Array<std::byte> memory_;
};

}  // namespace

Allocator DeviceSpace::allocator() {
  return Allocator({[](void* context, size_t bytes, size_t /*alignment*/) {
                      const auto& self = *static_cast<DeviceSpace*>(context);
                      return platform::device_allocate(*self.port_, self.device_, bytes);
                    },
                    [](void* context, void* memory, size_t bytes) {
                      const auto& self = *static_cast<DeviceSpace*>(context);
                      platform::device_free(*self.port_, self.device_, memory, bytes);
                    },
                    this});
}

Status DeviceSpace::copy(const rondo_tensor& to, const rondo_tensor& from, rondo_error* error) {
  if (is_empty(to)) return succeed(error);
  RONDO_TRY(check_device_address(*port_, to, error));
  RONDO_TRY(check_device_address(*port_, from, error));
  rondo_tensor to_bytes = to;
  rondo_tensor from_bytes = from;
  if (as_bytes(to_bytes) && as_bytes(from_bytes)) {
    // Dimensions that only go on with the bytes below them, in both, make one longer run.
    for (uint32_t last = to_bytes.ndim - 1; last != 0; --last) {
      const int64_t run = to_bytes.shape[last];
      if (to_bytes.strides[last - 1] != run || from_bytes.strides[last - 1] != run) break;
      for (rondo_tensor* view : {&to_bytes, &from_bytes}) {
        view->shape[last - 1] *= run;
        view->strides[--view->ndim - 1] = 1;
      }
    }
    RONDO_TRY(platform::copy_now(*port_, to_bytes, from_bytes, error));
    return succeed(error);
  }
  // Transposed, reversed or repeated elements are rearranged here.
  Staged source;
  Staged target;
  RONDO_TRY(source.open(from, scratch_, error));
  RONDO_TRY(target.open(to, scratch_, error));
  RONDO_TRY(source.transfer(*port_, false, error));
  copy_elements(target.view(), source.view());
  RONDO_TRY(target.transfer(*port_, true, error));
  return succeed(error);
}

Status check_device_address(platform::Devices& port, const rondo_tensor& view, rondo_error* error) {
  if (view.space == 0 || !platform::is_foreign_address(port, view.space - 1, view.data))
    return RONDO_OK;
  return fail(error, RONDO_INVALID_ARGUMENT,
              "a view's space is %u, but its data %p is no memory of device %u", view.space,
              view.data, view.space - 1);
}

}  // namespace rondo
