#include "callable/callable.h"

#include <cinttypes>
#include <cstddef>

#include "base/sized_struct.h"
#include "callable/identity.h"
#include "parts.h"

namespace rondo {
namespace {

int32_t call_first_scalar(const rondo_kernel_call* call) {
  return reinterpret_cast<rondo_kernel_fn>(static_cast<uintptr_t>(call->args.scalars[0]))(call);
}

// The desc's kernels, and then the runtime's own.
Status read_any_kernel(const rondo_callable_desc& desc, uint32_t index, rondo_kernel_desc& out,
                       rondo_error* error) {
  if (index < desc.kernel_count) return read_kernel(desc, index, out, error);
  out = {};
  out.name = "collective";
  out.fn = call_first_scalar;
  return RONDO_OK;
}

Status descend(rondo_callable_desc& desc, uint32_t index, rondo_error* error) {
  rondo_kernel_desc kernel{};
  if (desc.kernels != nullptr && index < desc.kernel_count)
    RONDO_TRY(read_kernel(desc, index, kernel, error));
  if (kernel.child != nullptr) return read_callable_desc(kernel.child, desc, error);
  return fail(error, RONDO_INVALID_STATE, "its kernel %u is no longer a child callable", index);
}

}  // namespace

Status read_callable_desc(const rondo_callable_desc* given, rondo_callable_desc& out,
                          rondo_error* error) {
  if (given == nullptr) return fail(error, RONDO_INVALID_ARGUMENT, "desc is null");
  RONDO_TRY(read_sized(given, out, "rondo_callable_desc", error));
  if ((out.flags & ~uint32_t{RONDO_CALLABLE_STATIC_GRAPH | RONDO_CALLABLE_VERIFY_GRAPH |
                             RONDO_CALLABLE_CONCURRENT | RONDO_CALLABLE_PRIVATE_RUN_DATA}) != 0) {
    return fail(error, RONDO_INVALID_ARGUMENT, "the callable's flags 0x%x has unknown bits",
                out.flags);
  }
  if ((out.reserved | out.reserved2) != 0)
    return fail(error, RONDO_INVALID_ARGUMENT, "a reserved field of the callable is not 0");
  return RONDO_OK;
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

Callable::Release Callable::Release::of(const rondo_callable_desc* desc) {
  if (desc == nullptr || desc->struct_size < offsetof(rondo_callable_desc, library)) return {};
  return {desc->release, desc->user_data};
}

void Callable::Release::run() const {
  if (function != nullptr) platform::call_release(function, user_data);
}

Callable::~Callable() {
  if constexpr (platform::kHasForeign) {
    for (ForeignKernel* kernel : foreign_kernels_) allocator_.destroy(kernel);
  }
  for (const Kernel& kernel : kernels_) {
    if (!kIsMinimal && kernel.core_kind == kChildKind && kernel.user_data != nullptr)
      static_cast<ChildKernel*>(kernel.user_data)->unbind();
  }
  for (const Release& release : child_releases_) release.run();
  plugin_release_.run();
  release_.run();
}

void Callable::release_unloaded(const rondo_callable_desc* desc) { Release::of(desc).run(); }

uint64_t Callable::identity_with_children() const {
  uint64_t hash = identity_;
  for (const Kernel& kernel : kernels_) {
    if (kernel.core_kind == kChildKind && kernel.user_data != nullptr)
      hash = hash * kHashFactor + static_cast<const ChildKernel*>(kernel.user_data)->identity();
  }
  return hash;
}

Status Callable::load(const rondo_callable_desc* given, std::span<const uint32_t> path,
                      Scheduler& scheduler, Children* children, rondo_error* error,
                      Executor* devices) {
  Site site{scheduler, children, devices, {}};
  release_ = Release::of(given);
  rondo_callable_desc desc;
  RONDO_TRY(read_callable_desc(given, desc, error));
  if (desc.library != nullptr)
    return blame_plugin(desc.library, load_from_plugin(desc, path, site, error), error);
  identity_ = callable_identity(kEmptyHash, desc.name);
  return load_definition(desc, site, error);
}

Status Callable::load_from_plugin(const rondo_callable_desc& request,
                                  std::span<const uint32_t> path, Site& site, rondo_error* error) {
  if (!platform::kHasLoader) return plugin_.open(request.library, error);  // To be refused.
  if (request.name == nullptr)
    return fail(error, RONDO_INVALID_ARGUMENT,
                "library is set, but the name to find in it is null");
  if (request.orchestration != nullptr || request.kernels != nullptr || request.kernel_count != 0)
    return fail(error, RONDO_INVALID_ARGUMENT,
                "library is set, so orchestration and kernels must not be");
  RONDO_TRY(plugin_.open(request.library, error));
  const rondo_callable_desc* found = nullptr;
  RONDO_TRY(plugin_.resolve(request.name, &found, error));
  // The callable at the head of a path is only passed through, and may well be bound and in use.
  if (path.empty()) plugin_release_ = Release::of(found);

  rondo_callable_desc desc;
  RONDO_TRY(read_callable_desc(found, desc, error));
  if (desc.library != nullptr)
    return fail(error, RONDO_INVALID_ARGUMENT, "its callable refers to a library in turn");
  desc.name = request.name;
  site.lineage = {request.library, request.name};
  for (const uint32_t index : path) {
    RONDO_TRY(descend(desc, index, error));
    site.lineage.path[site.lineage.depth++] = index;
  }
  identity_ = plugin_.identity(desc.name);
  desc.flags |= request.flags;
  if (request.replay_cache_bytes != 0) desc.replay_cache_bytes = request.replay_cache_bytes;
  if (request.replay_cache_entries != 0) desc.replay_cache_entries = request.replay_cache_entries;
  return load_definition(desc, site, error);
}

Status Callable::load_definition(const rondo_callable_desc& desc, const Site& site,
                                 rondo_error* error) {
  note_child_releases(desc);
  if ((desc.flags & (RONDO_CALLABLE_STATIC_GRAPH | RONDO_CALLABLE_VERIFY_GRAPH)) ==
      RONDO_CALLABLE_VERIFY_GRAPH) {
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
  is_concurrent_ = (desc.flags & RONDO_CALLABLE_CONCURRENT) != 0;
  recordings_.configure(desc.replay_cache_entries, desc.replay_cache_bytes, desc.flags);
  return load_kernels(desc, site, error);
}

// Before anything can fail, and once for a desc that several kernels share.
void Callable::note_child_releases(const rondo_callable_desc& desc) {
  rondo_kernel_desc kernel;
  for (uint32_t index = 0; desc.kernels != nullptr && index < desc.kernel_count &&
                           read_kernel(desc, index, kernel, nullptr) == RONDO_OK;
       ++index) {
    const Release release = Release::of(kernel.child);
    if (release.function == nullptr || release == release_ || release == plugin_release_ ||
        std::ranges::find(child_releases_.begin(), child_releases_.end(), release) !=
            child_releases_.end()) {
      continue;
    }
    // Without memory for the note, leaking its data is safer than freeing it early.
    (void)child_releases_.push(release);
  }
}

Status Callable::load_kernels(const rondo_callable_desc& desc, const Site& site,
                              rondo_error* error) {
  Scheduler& scheduler = site.scheduler;
  const uint64_t count = uint64_t{desc.kernel_count} + 1;
  rondo_kernel_desc given;
  uint64_t name_bytes = 0;
  uint64_t scratch_stride = 0;
  for (uint32_t index = 0; index < count; ++index) {
    if (const Status status = read_any_kernel(desc, index, given, error))
      return prefix(error, status, "kernels[%u]: ", index);
    name_bytes += std::strlen(given.name) + 1;
    scratch_stride = std::max(scratch_stride, align_up(given.scratch_bytes, RONDO_HEAP_ALIGN));
  }
  if (!kernels_.create(allocator_, count) || !profiles_.create(allocator_, count) ||
      !kernel_names_.reserve(allocator_, name_bytes) ||
      !stream_kernels_.create(allocator_, site.devices != nullptr ? count : 0)) {
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for %u kernels", desc.kernel_count);
  }
  const platform::ChipInfo& chip = scheduler.chip_info();
  if (!scratch_.reserve(allocator_,
                        saturating_multiply(scratch_stride,
                                            chip.core_count + uint64_t{site.devices != nullptr}))) {
    return fail(error, RONDO_OUT_OF_MEMORY,
                "out of memory for scratch_bytes = %" PRIu64 " on each of %u cores", scratch_stride,
                chip.core_count);
  }

  char* name = kernel_names_.data();
  for (uint32_t index = 0; index < count; ++index) {
    RONDO_TRY(read_any_kernel(desc, index, given, error));
    Kernel& kernel = kernels_[index];
    kernel.name = name;
    name = std::copy_n(given.name, std::strlen(given.name) + 1, name);
    if (given.scratch_bytes != 0) {
      kernel.scratch = scratch_.data();
      kernel.scratch_stride = static_cast<size_t>(scratch_stride);
    }
    kernel.core_kind = chip.has_kinds && given.core_kind <= RONDO_CORE_VECTOR
                           ? given.core_kind
                           : uint32_t{RONDO_CORE_ANY};
    kernel.scheduler = &scheduler;
    kernel.executor = site.devices != nullptr ? site.devices : site.children;
    kernel.profile = &profiles_[index];
    kernel.cost_ns = given.cost_ns;
    kernel.cost_user_data = given.user_data;
    if (const Status status = load_kernel(given, site, kernel, error))
      return prefix(error, status, "kernels[%u] ('%.100s'): ", index, kernel.name);
  }
  if (site.children != nullptr && site.children->are_remote())
    kernels_[desc.kernel_count].core_kind = kChildKind;
  return RONDO_OK;
}

Status Callable::load_kernel(const rondo_kernel_desc& desc, const Site& site, Kernel& kernel,
                             rondo_error* error) {
  if (desc.core_kind > RONDO_CORE_VECTOR)
    return fail(error, RONDO_INVALID_ARGUMENT, "core_kind %u is unknown", desc.core_kind);
  uint32_t unknown = desc.flags & ~uint32_t{RONDO_KERNEL_NO_CAPTURE | RONDO_KERNEL_ON_CALLER |
                                            RONDO_KERNEL_PADDED_SCALARS};
#if UINTPTR_MAX != UINT32_MAX
  unknown |= desc.reserved;
#endif
  if (unknown != 0)
    return fail(error, RONDO_INVALID_ARGUMENT, "flags 0x%x has unknown bits, or reserved is not 0",
                desc.flags);
  kernel.has_padded_scalars = (desc.flags & RONDO_KERNEL_PADDED_SCALARS) != 0;
  const int forms =
      int{desc.fn != nullptr} + int{desc.foreign_fn != nullptr} + int{desc.child != nullptr};
  if (forms > 1 || (forms == 0 && desc.stream_fn == nullptr)) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "exactly one of fn, foreign_fn and child must be set, or else stream_fn");
  }
  if ((desc.flags & RONDO_KERNEL_ON_CALLER) != 0) {
    if (desc.stream_fn != nullptr || desc.child != nullptr)
      return fail(error, RONDO_INVALID_ARGUMENT,
                  "RONDO_KERNEL_ON_CALLER cannot stand beside stream_fn or child");
    kernel.core_kind = kCallerKind;
  }
  if (desc.stream_fn != nullptr) RONDO_TRY(load_stream_kernel(desc, site, kernel, error));
  if ((desc.signature != nullptr) != (desc.foreign_fn != nullptr)) {
    return fail(error, RONDO_INVALID_ARGUMENT, "foreign_fn and signature go together");
  }
  if (desc.child != nullptr) return load_child(*desc.child, site, kernel, error);
  if (desc.foreign_fn != nullptr) return load_foreign_kernel(desc, kernel, error);
  kernel.fn = desc.fn;
  kernel.user_data = desc.user_data;
  return RONDO_OK;
}

// Without devices it is bound all the same, so that one callable can serve any worker.
Status Callable::load_stream_kernel(const rondo_kernel_desc& desc, const Site& site, Kernel& kernel,
                                    rondo_error* error) {
  if (desc.child != nullptr)
    return fail(error, RONDO_INVALID_ARGUMENT, "stream_fn cannot stand beside child");
  const bool runs_on_cores = desc.fn != nullptr || desc.foreign_fn != nullptr;
  if (!runs_on_cores) kernel.core_kind = kDeviceKind;
  if (site.devices == nullptr) return RONDO_OK;
  StreamKernel& stream =
      *(kernel.stream = &stream_kernels_[static_cast<size_t>(&kernel - kernels_.data())]);
  stream.fn = desc.stream_fn;
  stream.user_data = desc.user_data;
  stream.scratch = kernel.scratch + site.scheduler.chip_info().core_count * kernel.scratch_stride;
  stream.runs_on_cores_too = runs_on_cores;
  stream.can_be_captured.store((desc.flags & RONDO_KERNEL_NO_CAPTURE) == 0,
                               std::memory_order_relaxed);
  return RONDO_OK;
}

Status Callable::load_child(const rondo_callable_desc& desc, const Site& site, Kernel& kernel,
                            rondo_error* error) {
  if (site.children == nullptr)
    return fail(error, RONDO_UNSUPPORTED, "child is set, but a chip has no level below it");
  Lineage lineage = site.lineage;
  if (lineage.library != nullptr)
    lineage.path[lineage.depth++] = static_cast<uint32_t>(&kernel - kernels_.data());
  ChildKernel* child = nullptr;
  const Status status = site.children->bind(desc, lineage, child, error);
  kernel.core_kind = kChildKind;
  kernel.user_data = child;
  return status == RONDO_OK ? status : prefix(error, status, "child: ");
}

Status Callable::load_foreign_kernel(const rondo_kernel_desc& desc, Kernel& kernel,
                                     rondo_error* error) {
  if (!platform::kHasForeign)
    return fail(error, RONDO_UNSUPPORTED, "foreign_fn is set, but this build has no libffi");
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
