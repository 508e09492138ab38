// The callables that a worker's children may be asked to run.
//
// A child learns of one with its first task there, so binding sends nothing on a host, and a
// replacement needs no catching up. The same message tells it which others to let go of.
#pragma once

#include "base/array.h"
#include "base/references.h"
#include "hierarchical/order.h"

namespace rondo {

class ChildCallable;

// The callables that have been unbound since the list last looked. Any thread may unbind, even
// after the worker's end or in a forked copy, so this has no lock, and lasts as long as any of
// them.
struct UnboundCallables {
  References references;
  std::atomic<ChildCallable*> latest{nullptr};  // A push releases, and taking them acquires.
};

class ChildCallable final : public ChildKernel {
 public:
  explicit ChildCallable(const Allocator& allocator) : allocator_(allocator), texts_(allocator) {}
  ChildCallable(const ChildCallable&) = delete;
  ChildCallable& operator=(const ChildCallable&) = delete;
  ~ChildCallable();

  // Copies all that a child will need: the way to `desc`'s plugin, or else the desc itself.
  Status copy(const rondo_callable_desc& desc, const Lineage& lineage, uint32_t child_count,
              rondo_error* error);
  [[nodiscard]] uint64_t identity() const override { return definition_.identity; }
  void unbind() override;

  [[nodiscard]] Definition& definition() { return definition_; }
  [[nodiscard]] uint32_t slot() const { return slot_; }

 private:
  friend class ChildCallables;

  Status copy_desc(const rondo_callable_desc& desc, rondo_error* error);
  const char* keep(const char* text);
  void drop();

  Allocator allocator_;
  References references_;                // The kernel's, and the list's.
  UnboundCallables* unbound_ = nullptr;  // Null until it is listed.
  ChildCallable* next_unbound_ = nullptr;
  uint32_t slot_ = 0;
  Definition definition_;
  Array<bool> known_;  // By child. Guarded by the manager's lock.
  Vector<char> texts_;
  rondo_callable_desc desc_{};
  Array<rondo_kernel_desc> kernels_;
};

// Null for the runtime's own kernel, which on a pod is a rank's part in a collective.
inline ChildCallable* callable_of(const Kernel& kernel) {
  return static_cast<ChildCallable*>(static_cast<ChildKernel*>(kernel.user_data));
}

// Guarded by the manager's lock.
class ChildCallables {
 public:
  explicit ChildCallables(const Allocator& allocator)
      : allocator_(allocator), slots_(allocator), free_slots_(allocator) {}
  ChildCallables(const ChildCallables&) = delete;
  ChildCallables& operator=(const ChildCallables&) = delete;
  ~ChildCallables();

  [[nodiscard]] bool create(uint32_t child_count);
  [[nodiscard]] bool add(ChildCallable& callable);
  // What to send `child` with the callable's next task. It lasts until the next call.
  const Definition* definition_for(ChildCallable& callable, uint32_t child);
  // The child has answered that it has the callable.
  void confirm(ChildCallable& callable, uint32_t child);
  void forget(uint32_t child);  // It has been lost.

 private:
  // The slots of unbound callables that one child still holds.
  struct Leftovers {
    explicit Leftovers(const Allocator& allocator) : slots(allocator) {}

    Vector<uint64_t> slots;
    size_t sent_count = 0;  // The first of them went with its latest definition.
  };

  void take_unbound();

  Allocator allocator_;
  UnboundCallables* unbound_ = nullptr;
  Vector<ChildCallable*> slots_;  // Null where free.
  Vector<uint32_t> free_slots_;   // With room for all.
  Array<Leftovers*> leftovers_;   // By child.
  Definition outgoing_;
};

}  // namespace rondo
