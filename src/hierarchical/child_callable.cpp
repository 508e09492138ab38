#include "hierarchical/child_callable.h"

#include "callable/callable.h"
#include "hierarchical/child_task.h"

namespace rondo {
namespace {

size_t bytes_of(const char* text) { return text == nullptr ? 0 : std::strlen(text) + 1; }

Status out_of_memory(rondo_error* error) {
  return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for a child callable");
}

}  // namespace

// There is room already, so earlier texts stay where they are.
const char* ChildCallable::keep(const char* text) {
  const char* kept = texts_.end();
  return text != nullptr && texts_.append({text, bytes_of(text)}) ? kept : nullptr;
}

Status ChildCallable::copy(const rondo_callable_desc& desc, const Lineage& lineage,
                           uint32_t child_count, rondo_error* error) {
  if (!known_.create(allocator_, child_count)) return out_of_memory(error);
  if (lineage.library == nullptr) return copy_desc(desc, error);
  RONDO_TRY(check_text_length(lineage.library, "library", error));
  RONDO_TRY(check_text_length(lineage.name, "name", error));
  if (!texts_.reserve(bytes_of(lineage.library) + bytes_of(lineage.name)))
    return out_of_memory(error);
  definition_.lineage = lineage;
  definition_.lineage.library = keep(lineage.library);
  definition_.lineage.name = keep(lineage.name);
  definition_.flags = desc.flags;
  definition_.replay_cache_entries = desc.replay_cache_entries;
  definition_.replay_cache_bytes = desc.replay_cache_bytes;
  return RONDO_OK;
}

Status ChildCallable::copy_desc(const rondo_callable_desc& desc, rondo_error* error) {
  if (!kernels_.reserve(allocator_, desc.kernel_count)) return out_of_memory(error);
  size_t bytes = bytes_of(desc.name);
  for (uint32_t index = 0; index < desc.kernel_count; ++index) {
    RONDO_TRY(read_kernel(desc, index, kernels_[index], error));
    bytes += bytes_of(kernels_[index].name) + bytes_of(kernels_[index].signature);
  }
  if (!texts_.reserve(bytes)) return out_of_memory(error);
  for (rondo_kernel_desc& kernel : kernels_) {
    kernel.name = keep(kernel.name);
    kernel.signature = keep(kernel.signature);
  }
  desc_ = desc;
  desc_.name = keep(desc.name);
  desc_.kernels = kernels_.data();
  desc_.release = nullptr;  // It runs once, in the parent.
  definition_.inherited = &desc_;
  return RONDO_OK;
}

void ChildCallable::unbind() {
  is_unbound_.store(true, std::memory_order_relaxed);
  drop();
}

void ChildCallable::drop() {
  if (references_.drop()) allocator_.destroy(this);
}

ChildCallables::~ChildCallables() {
  for (ChildCallable* callable : slots_) callable->drop();
}

bool ChildCallables::add(ChildCallable& callable) {
  ChildCallable** slot = std::find_if(slots_.begin(), slots_.end(), [](const ChildCallable* one) {
    return one->is_unbound_.load(std::memory_order_relaxed);
  });
  callable.slot_ = static_cast<uint32_t>(slot - slots_.begin());
  if (slot != slots_.end()) {
    std::exchange(*slot, &callable)->drop();
  } else if (!slots_.push(&callable)) {
    return false;
  }
  callable.references_.add();
  return true;
}

const Definition* ChildCallables::definition_for(ChildCallable& callable, uint32_t child) {
  if (callable.is_known_to(child)) return nullptr;
  const size_t count = std::min(slots_.size(), 64 * Definition::kMaxKeptWords);
  const size_t words = (count + 63) / 64;
  std::fill_n(kept_, words, 0);
  for (size_t slot = 0; slot < count; ++slot) {
    const ChildCallable& other = *slots_[slot];
    if (other.is_known_to(child) && !other.is_unbound_.load(std::memory_order_relaxed))
      kept_[slot / 64] |= uint64_t{1} << slot % 64;
  }
  outgoing_ = callable.definition();
  outgoing_.kept = {kept_, words};
  return &outgoing_;
}

void ChildCallables::forget(uint32_t child) {
  for (const ChildCallable* callable : slots_) callable->is_known_to(child) = false;
}

}  // namespace rondo
