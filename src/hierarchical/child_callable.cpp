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

ChildCallable::~ChildCallable() {
  if (unbound_ != nullptr && unbound_->references.drop()) allocator_.destroy(unbound_);
}

void ChildCallable::unbind() {
  if (unbound_ != nullptr) {
    next_unbound_ = unbound_->latest.load(std::memory_order_relaxed);
    // Release pairs with the acquire in take_unbound().
    while (!unbound_->latest.compare_exchange_weak(next_unbound_, this, std::memory_order_release,
                                                   std::memory_order_relaxed)) {
    }
  }
  drop();
}

void ChildCallable::drop() {
  if (references_.drop()) allocator_.destroy(this);
}

ChildCallables::~ChildCallables() {
  for (ChildCallable* callable : slots_) {
    if (callable != nullptr) callable->drop();
  }
  for (Leftovers* leftovers : leftovers_) allocator_.destroy(leftovers);
  if (unbound_ != nullptr && unbound_->references.drop()) allocator_.destroy(unbound_);
}

bool ChildCallables::create(uint32_t child_count) {
  unbound_ = allocator_.create<UnboundCallables>();
  return unbound_ != nullptr && leftovers_.create(allocator_, child_count) &&
         std::ranges::all_of(leftovers_, [&](Leftovers*& leftovers) {
           leftovers = allocator_.create<Leftovers>(allocator_);
           return leftovers != nullptr;
         });
}

void ChildCallables::take_unbound() {
  // Acquire pairs with the release in unbind().
  ChildCallable* callable = unbound_->latest.exchange(nullptr, std::memory_order_acquire);
  while (callable != nullptr) {
    for (size_t child = 0; child < leftovers_.size(); ++child) {
      // Without memory for the note, the child holds it until the slot is used again.
      if (callable->known_[child]) (void)leftovers_[child]->slots.push(callable->slot_);
    }
    slots_[callable->slot_] = nullptr;
    (void)free_slots_.push(callable->slot_);
    std::exchange(callable, callable->next_unbound_)->drop();
  }
}

bool ChildCallables::add(ChildCallable& callable) {
  take_unbound();
  if (free_slots_.empty()) {
    if (!free_slots_.reserve(slots_.size() + 1) || !slots_.push(nullptr)) return false;
    callable.slot_ = static_cast<uint32_t>(slots_.size() - 1);
  } else {
    callable.slot_ = free_slots_.back();
    free_slots_.truncate(free_slots_.size() - 1);
  }
  slots_[callable.slot_] = &callable;
  callable.references_.add();
  callable.unbound_ = unbound_;
  unbound_->references.add();
  return true;
}

const Definition* ChildCallables::definition_for(ChildCallable& callable, uint32_t child) {
  if (callable.known_[child]) return nullptr;
  take_unbound();
  Leftovers& leftovers = *leftovers_[child];
  leftovers.sent_count = std::min(leftovers.slots.size(), Definition::kMaxForgotten);
  outgoing_ = callable.definition();
  outgoing_.forgotten = {leftovers.slots.data(), leftovers.sent_count};
  return &outgoing_;
}

void ChildCallables::confirm(ChildCallable& callable, uint32_t child) {
  callable.known_[child] = true;
  Leftovers& leftovers = *leftovers_[child];
  Vector<uint64_t>& slots = leftovers.slots;
  // The callable has displaced whatever was left over in its own slot.
  size_t count = 0;
  for (size_t index = std::exchange(leftovers.sent_count, 0); index < slots.size(); ++index) {
    if (slots[index] != callable.slot_) slots[count++] = slots[index];
  }
  slots.truncate(count);
}

void ChildCallables::forget(uint32_t child) {
  for (ChildCallable* callable : slots_) {
    if (callable != nullptr) callable->known_[child] = false;
  }
  leftovers_[child]->slots.truncate(leftovers_[child]->sent_count = 0);
}

}  // namespace rondo
