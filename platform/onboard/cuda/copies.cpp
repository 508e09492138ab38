// Strided copies between any two memories, in stream order.
#include "onboard/cuda/state.h"

namespace rondo::platform {
namespace cuda {
namespace {

bool is_pinned(const rondo_tensor& view) {
  const Pointer first = describe_pointer(address_of(view.data));
  if (first.memory_type != kHostMemory) return false;
  Address end = address_of(view.data);
  for (uint32_t dim = 0; dim < view.ndim; ++dim)
    end += static_cast<Address>((view.shape[dim] - 1) * view.strides[dim]);
  const Pointer last = describe_pointer(end);
  return last.memory_type == kHostMemory && last.buffer == first.buffer;
}

// Removes the longest dim that `fits`, or gives `otherwise`.
template <class Predicate>
StridedCopy::Dim take_longest(StridedCopy& copy, StridedCopy::Dim otherwise, Predicate fits) {
  uint32_t best = copy.dim_count;
  for (uint32_t dim = 0; dim < copy.dim_count; ++dim) {
    if (fits(copy.dims[dim]) &&
        (best == copy.dim_count || copy.dims[dim].count > copy.dims[best].count))
      best = dim;
  }
  return best == copy.dim_count ? otherwise : copy.take(best);
}

CopySide copy_side(const Device* device, std::byte* first, uint64_t pitch, uint64_t slice_stride) {
  CopySide side{};
  if (device == nullptr) {
    side.memory_type = kHostMemory;
    side.host = first;
  } else {
    side.memory_type = kDeviceMemory;
    side.device = address_of(first);
  }
  side.pitch = static_cast<size_t>(pitch);
  side.height = static_cast<size_t>(slice_stride / pitch);
  return side;
}

// One copy on its way into a stream of `device`, whose context is current.
struct Copier {
  Result enqueue(const Devices& devices, const rondo_tensor& to, const rondo_tensor& from) {
    const StridedCopy copy = StridedCopy::between(to, from);
    if (to.space != 0) to_device = devices.list[to.space - 1];
    if (from.space != 0) from_device = devices.list[from.space - 1];
    if (to_device == nullptr && from_device == nullptr) return by_host(copy);
    if (!involves_host() || is_pinned(to_device == nullptr ? to : from)) return by_driver(copy);
    return through_staging(copy);
  }

  [[nodiscard]] bool involves_host() const {
    return to_device == nullptr || from_device == nullptr;
  }

  Result by_host(const StridedCopy& copy) {
    return staging->copy_on_host(stream, copy, device.fault);
  }

  // The driver takes up to two dims in a call, and the others are looped over. Rows too go by its
  // 3D call, since the 2D one may refuse a pitch that the driver did not choose.
  Result by_driver(StridedCopy copy) {
    using Dim = StridedCopy::Dim;
    const Dim rows = take_longest(copy, {1, 0, 0}, [&](const Dim& dim) {
      return std::min(dim.to_stride, dim.from_stride) >= copy.width &&
             std::max(dim.to_stride, dim.from_stride) <= device.max_pitch;
    });
    const Dim one_slice{1, rows.count * rows.to_stride, rows.count * rows.from_stride};
    const Dim slices = take_longest(copy, one_slice, [&](const Dim& dim) {
      return rows.count > 1 && dim.to_stride % rows.to_stride == 0 &&
             dim.from_stride % rows.from_stride == 0 && dim.to_stride >= one_slice.to_stride &&
             dim.from_stride >= one_slice.from_stride;
    });
    const auto width = static_cast<size_t>(copy.width);
    return copy.each_row([&](std::byte* to, std::byte* from) {
      if (rows.count == 1)
        return driver.cuMemcpyAsync(address_of(to), address_of(from), width, stream);
      Copy3D box{copy_side(from_device, from, rows.from_stride, slices.from_stride),
                 copy_side(to_device, to, rows.to_stride, slices.to_stride), width,
                 static_cast<size_t>(rows.count), static_cast<size_t>(slices.count)};
      if (involves_host() || to_device->context == from_device->context)
        return driver.cuMemcpy3DAsync(&box, stream);
      box.from.context = from_device->context;
      box.to.context = to_device->context;
      return driver.cuMemcpy3DPeerAsync(&box, stream);
    });
  }

  Result through_staging(const StridedCopy& copy) {
    std::byte* buffer = nullptr;
    RONDO_CUDA_TRY(staging->buffer(buffer));
    return copy.each_piece(kStagingBytes, [&](const StridedCopy& piece) {
      const StridedCopy in = piece.into_buffer(buffer);
      const StridedCopy out = piece.out_of_buffer(buffer);
      RONDO_CUDA_TRY(from_device == nullptr ? by_host(in) : by_driver(in));
      return from_device == nullptr ? by_driver(out) : by_host(out);
    });
  }

  Device& device;
  Stream stream;
  Staging* staging;  // Null in a capture, whose copies stay on the device.
  const Device* to_device = nullptr;
  const Device* from_device = nullptr;
};

Result copy_apart(Devices& devices, const rondo_tensor& to, const rondo_tensor& from) {
  Device& device = *devices.list[(to.space != 0 ? to.space : from.space) - 1];
  const CurrentContext current(device.context);
  const Lock lock(device.apart_mutex);
  RONDO_CUDA_TRY(device.fault.result.load());
  for (Device* each : devices.all())
    RONDO_CUDA_TRY(follow(*each, nullptr, {&device.apart_stream, 1}));
  const Result result =
      Copier{device, device.apart_stream, &device.apart_staging}.enqueue(devices, to, from);
  const Result drained = drain(device, device.apart_stream);
  // Another thread may have met a fault, after which host functions copy nothing.
  return result != kSuccess ? result : drained != kSuccess ? drained : device.fault.result.load();
}

}  // namespace
}  // namespace cuda

Status copy_on_stream(Devices& devices, uint32_t stream, const rondo_tensor& to,
                      const rondo_tensor& from, rondo_error* error) {
  cuda::Device& device = devices.device_of(stream);
  const cuda::CurrentContext current(device.context);
  cuda::DeviceStream* own = stream == kCaptureStream ? nullptr : &devices.stream_at(stream);
  cuda::Copier copier{device, own ? own->handle : device.capture_stream,
                      own ? &own->staging : nullptr};
  const cuda::Result result = copier.enqueue(devices, to, from);
  if (result != cuda::kSuccess && own == nullptr) devices.capturing_graph->is_spoiled = true;
  return cuda::check(result, "copy a view", error);
}

Status copy_now(Devices& devices, const rondo_tensor& to, const rondo_tensor& from,
                rondo_error* error) {
  if (to.space == 0 && from.space == 0) {
    cuda::StridedCopy::between(to, from).run_on_host();
    return RONDO_OK;
  }
  if (cuda::is_inherited())
    return fail(error, RONDO_DEVICE_FAILED, "a forked process cannot reach its parent's GPU");
  return cuda::check(cuda::copy_apart(devices, to, from), "copy a view", error);
}

}  // namespace rondo::platform
