#include "callable/callable.h"

#include <cinttypes>
#include <cstddef>

#include "base/sized_struct.h"
#include "callable/identity.h"

namespace rondo {
namespace {

Status read_desc(const rondo_callable_desc* given, rondo_callable_desc& out, rondo_error* error) {
  if (given == nullptr) return fail(error, RONDO_INVALID_ARGUMENT, "desc is null");
  RONDO_TRY(read_sized(given, out, "rondo_callable_desc", error));
  if ((out.flags & ~uint32_t{RONDO_CALLABLE_STATIC_GRAPH | RONDO_CALLABLE_VERIFY_GRAPH}) != 0) {
    return fail(error, RONDO_INVALID_ARGUMENT, "the callable's flags 0x%x has unknown bits",
                out.flags);
  }
  if ((out.reserved | out.reserved2) != 0)
    return fail(error, RONDO_INVALID_ARGUMENT, "a reserved field of the callable is not 0");
  return RONDO_OK;
}

}  // namespace

Status read_kernel(const rondo_callable_desc& desc, uint32_t index, rondo_kernel_desc& out,
                   rondo_error* error) {
  const uint32_t stride = desc.kernels[0].struct_size;
  const char* bytes = reinterpret_cast<const char*>(desc.kernels) + size_t{index} * stride;
  RONDO_TRY(read_sized(reinterpret_cast<const rondo_kernel_desc*>(bytes), stride, out,
                       "rondo_kernel_desc", error));
  if (out.name == nullptr) out.name = "unnamed";
  return RONDO_OK;
}

Callable::Release Callable::Release::of(const rondo_callable_desc* desc) {
  if (desc == nullptr || desc->struct_size < offsetof(rondo_callable_desc, library)) return {};
  return {desc->release, desc->user_data};
}

void Callable::Release::run() const {
  if (function != nullptr) platform::call_release(function, user_data);
}

Callable::~Callable() {
  for (ForeignKernel* kernel : foreign_kernels_) allocator_.destroy(kernel);
  plugin_release_.run();
  release_.run();
}

void Callable::release_unloaded(const rondo_callable_desc* desc) { Release::of(desc).run(); }

Status Callable::load(const rondo_callable_desc* given, Scheduler& scheduler, rondo_error* error) {
  release_ = Release::of(given);
  rondo_callable_desc desc;
  RONDO_TRY(read_desc(given, desc, error));
  if (desc.library != nullptr)
    return blame_plugin(desc.library, load_from_plugin(desc, scheduler, error), error);
  identity_ = callable_identity(kEmptyHash, desc.name);
  return load_definition(desc, scheduler, error);
}

Status Callable::load_from_plugin(const rondo_callable_desc& request, Scheduler& scheduler,
                                  rondo_error* error) {
  if (request.name == nullptr)
    return fail(error, RONDO_INVALID_ARGUMENT,
                "library is set, but the name to find in it is null");
  if (request.orchestration != nullptr || request.kernels != nullptr || request.kernel_count != 0)
    return fail(error, RONDO_INVALID_ARGUMENT,
                "library is set, so orchestration and kernels must not be");
  RONDO_TRY(plugin_.open(request.library, error));
  const rondo_callable_desc* found = nullptr;
  RONDO_TRY(plugin_.resolve(request.name, &found, error));
  plugin_release_ = Release::of(found);
  identity_ = plugin_.identity(request.name);

  rondo_callable_desc desc;
  RONDO_TRY(read_desc(found, desc, error));
  if (desc.library != nullptr)
    return fail(error, RONDO_INVALID_ARGUMENT, "its callable refers to a library in turn");
  desc.name = request.name;
  desc.flags |= request.flags;
  if (request.replay_cache_bytes != 0) desc.replay_cache_bytes = request.replay_cache_bytes;
  if (request.replay_cache_entries != 0) desc.replay_cache_entries = request.replay_cache_entries;
  return load_definition(desc, scheduler, error);
}

Status Callable::load_definition(const rondo_callable_desc& desc, Scheduler& scheduler,
                                 rondo_error* error) {
  if (desc.flags == RONDO_CALLABLE_VERIFY_GRAPH) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "the flag RONDO_CALLABLE_VERIFY_GRAPH needs RONDO_CALLABLE_STATIC_GRAPH");
  }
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
    kernel.cost_ns = given.cost_ns;
    kernel.cost_user_data = given.user_data;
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
  if (desc.foreign_fn != nullptr) return load_foreign_kernel(desc, kernel, error);
  kernel.fn = desc.fn;
  kernel.user_data = desc.user_data;
  return RONDO_OK;
}

Status Callable::load_foreign_kernel(const rondo_kernel_desc& desc, Kernel& kernel,
                                     rondo_error* error) {
  auto* foreign = allocator_.create<ForeignKernel>();
  if (foreign == nullptr || !foreign_kernels_.push(foreign)) {
    allocator_.destroy(foreign);
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for a foreign kernel");
  }
  kernel.fn = ForeignKernel::trampoline;
  kernel.user_data = foreign;
  return foreign->prepare(allocator_, desc, error);
}

}  // namespace rondo
