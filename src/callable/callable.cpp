#include "callable/callable.h"

#include <cinttypes>
#include <cstddef>

#include "base/sized_struct.h"

namespace rondo {
namespace {

bool reaches_release(const rondo_callable_desc* desc) {
  return desc != nullptr && desc->struct_size >= offsetof(rondo_callable_desc, library);
}

Status read_kernel(const rondo_callable_desc& desc, uint32_t index, rondo_kernel_desc& out,
                   rondo_error* error) {
  const uint32_t stride = desc.kernels[0].struct_size;
  const char* bytes = reinterpret_cast<const char*>(desc.kernels) + size_t{index} * stride;
  RONDO_TRY(read_sized(reinterpret_cast<const rondo_kernel_desc*>(bytes), stride, out,
                       "rondo_kernel_desc", error));
  if (out.name == nullptr) out.name = "unnamed";
  return RONDO_OK;
}

}  // namespace

Callable::~Callable() {
  if (release_ != nullptr) platform::call_release(release_, user_data_);
}

void Callable::release_unloaded(const rondo_callable_desc* desc) {
  if (reaches_release(desc) && desc->release != nullptr)
    platform::call_release(desc->release, desc->user_data);
}

Status Callable::load(const rondo_callable_desc* given, Scheduler& scheduler, rondo_error* error) {
  if (given == nullptr) return fail(error, RONDO_INVALID_ARGUMENT, "desc is null");
  if (reaches_release(given)) {
    release_ = given->release;
    user_data_ = given->user_data;
  }
  rondo_callable_desc desc;
  RONDO_TRY(read_sized(given, desc, "rondo_callable_desc", error));
  if ((desc.flags & ~uint32_t{RONDO_CALLABLE_STATIC_GRAPH | RONDO_CALLABLE_VERIFY_GRAPH}) != 0) {
    return fail(error, RONDO_INVALID_ARGUMENT, "the callable's flags 0x%x has unknown bits",
                desc.flags);
  }
  if (desc.flags == RONDO_CALLABLE_VERIFY_GRAPH) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "the flag RONDO_CALLABLE_VERIFY_GRAPH needs RONDO_CALLABLE_STATIC_GRAPH");
  }
  if ((desc.reserved | desc.reserved2) != 0)
    return fail(error, RONDO_INVALID_ARGUMENT, "a reserved field of the callable is not 0");
  if (desc.library != nullptr)
    return fail(error, RONDO_UNSUPPORTED, "library is set, but this build loads no plugins");
  if (desc.orchestration == nullptr)
    return fail(error, RONDO_INVALID_ARGUMENT, "orchestration is null");
  if (desc.kernels == nullptr && desc.kernel_count != 0)
    return fail(error, RONDO_INVALID_ARGUMENT, "kernels is null");
  if (!copy_text(allocator_, desc.name, name_))
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the callable's name");

  orchestration_ = desc.orchestration;
  user_data_ = desc.user_data;
  is_static_ = (desc.flags & RONDO_CALLABLE_STATIC_GRAPH) != 0;
  recordings_.configure(desc.replay_cache_entries, desc.replay_cache_bytes,
                        (desc.flags & RONDO_CALLABLE_VERIFY_GRAPH) != 0);
  return load_kernels(desc, scheduler, error);
}

Status Callable::load_kernels(const rondo_callable_desc& desc, Scheduler& scheduler,
                              rondo_error* error) {
  rondo_kernel_desc given;
  uint64_t name_bytes = 0;
  uint64_t scratch_stride = 0;
  for (uint32_t index = 0; index < desc.kernel_count; ++index) {
    if (const Status status = read_kernel(desc, index, given, error))
      return prefix(error, status, "kernels[%u]: ", index);
    name_bytes += std::strlen(given.name) + 1;
    scratch_stride = std::max(scratch_stride, align_up(given.scratch_bytes, RONDO_HEAP_ALIGN));
  }
  if (!kernels_.create(allocator_, desc.kernel_count) ||
      !profiles_.create(allocator_, desc.kernel_count) ||
      !kernel_names_.reserve(allocator_, name_bytes)) {
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for %u kernels", desc.kernel_count);
  }
  const platform::ChipInfo& chip = scheduler.chip_info();
  if (!scratch_.reserve(allocator_, saturating_multiply(scratch_stride, chip.core_count))) {
    return fail(error, RONDO_OUT_OF_MEMORY,
                "out of memory for scratch_bytes = %" PRIu64 " on each of %u cores", scratch_stride,
                chip.core_count);
  }

  char* name = kernel_names_.data();
  for (uint32_t index = 0; index < desc.kernel_count; ++index) {
    RONDO_TRY(read_kernel(desc, index, given, error));
    Kernel& kernel = kernels_[index];
    kernel.name = name;
    name = std::copy_n(given.name, std::strlen(given.name) + 1, name);
    if (given.scratch_bytes != 0) {
      kernel.scratch = scratch_.data();
      kernel.scratch_stride = static_cast<size_t>(scratch_stride);
    }
    kernel.core_kind = chip.has_kinds ? given.core_kind : uint32_t{RONDO_CORE_ANY};
    kernel.scheduler = &scheduler;
    kernel.profile = &profiles_[index];
    if (const Status status = load_kernel(given, kernel, error))
      return prefix(error, status, "kernels[%u] ('%.100s'): ", index, kernel.name);
  }
  return RONDO_OK;
}

Status Callable::load_kernel(const rondo_kernel_desc& desc, Kernel& kernel, rondo_error* error) {
  if (desc.core_kind > RONDO_CORE_VECTOR)
    return fail(error, RONDO_INVALID_ARGUMENT, "core_kind %u is unknown", desc.core_kind);
  if (int{desc.fn != nullptr} + int{desc.foreign_fn != nullptr} + int{desc.child != nullptr} != 1) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "exactly one of fn, foreign_fn and child must be set");
  }
  if ((desc.signature != nullptr) != (desc.foreign_fn != nullptr)) {
    return fail(error, RONDO_INVALID_ARGUMENT, "foreign_fn and signature go together");
  }
  if (desc.child != nullptr)
    return fail(error, RONDO_UNSUPPORTED, "child is set, but a chip has no level below it");
  if (desc.foreign_fn != nullptr)
    return fail(error, RONDO_UNSUPPORTED,
                "foreign_fn is set, but this build calls no foreign kernels");
  kernel.fn = desc.fn;
  kernel.user_data = desc.user_data;
  return RONDO_OK;
}

}  // namespace rondo
