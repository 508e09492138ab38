// The callables that a worker's children may be asked to run.
//
// A child learns of one with its first task there, so binding sends nothing on a host, and a
// replacement needs no catching up. The same message tells it which others to let go of.
#pragma once

#include "base/array.h"
#include "base/references.h"
#include "hierarchical/order.h"

namespace rondo {

class ChildCallable final : public ChildKernel {
 public:
  explicit ChildCallable(const Allocator& allocator) : allocator_(allocator), texts_(allocator) {}

  // Copies all that a child will need: the way to `desc`'s plugin, or else the desc itself.
  Status copy(const rondo_callable_desc& desc, const Lineage& lineage, uint32_t child_count,
              rondo_error* error);
  [[nodiscard]] uint64_t identity() const override { return definition_.identity; }
  void unbind() override;

  [[nodiscard]] Definition& definition() { return definition_; }
  [[nodiscard]] uint32_t slot() const { return slot_; }
  // Guarded by the manager's lock.
  [[nodiscard]] bool& is_known_to(uint32_t child) const { return known_[child]; }

 private:
  friend class ChildCallables;

  Status copy_desc(const rondo_callable_desc& desc, rondo_error* error);
  const char* keep(const char* text);
  void drop();

  Allocator allocator_;
  References references_;                // The kernel's, and the list's.
  std::atomic<bool> is_unbound_{false};  // Relaxed: it only lets the slot be reused.
  uint32_t slot_ = 0;
  Definition definition_;
  Array<bool> known_;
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
  explicit ChildCallables(const Allocator& allocator) : slots_(allocator) {}
  ChildCallables(const ChildCallables&) = delete;
  ChildCallables& operator=(const ChildCallables&) = delete;
  ~ChildCallables();

  [[nodiscard]] bool add(ChildCallable& callable);
  // What to send `child` with the callable's next task. It lasts until the next call.
  const Definition* definition_for(ChildCallable& callable, uint32_t child);
  void forget(uint32_t child);

 private:
  Vector<ChildCallable*> slots_;
  Definition outgoing_;
  uint64_t kept_[Definition::kMaxKeptWords] = {};
};

}  // namespace rondo
