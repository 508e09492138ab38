// The shared memory in which a host's children get their copies of ordinary tensors.
//
// Running tasks that write the very same view use one copy of it, so they see each other's stores
// and atomic operations, as they would on a chip. A stage therefore lasts until its last user ends,
// and its child takes another meanwhile. Guarded by the manager's lock.
#pragma once

#include "base/array.h"
#include "hierarchical/shared_memory.h"
#include "hierarchical/staging.h"

namespace rondo {

class Stages {
 public:
  Stages(const Allocator& allocator, SharedMemory& shared)
      : allocator_(allocator), shared_(shared) {}
  Stages(const Stages&) = delete;
  Stages& operator=(const Stages&) = delete;
  ~Stages();

  [[nodiscard]] bool create(uint32_t child_count) { return users_.create(allocator_, child_count); }

  // Copies in what the child cannot reach. `args` must last until release().
  Status stage(uint32_t child, const rondo_args& args, rondo_error* error);
  // An argument as the child sees it, with kViewIsInputCopy where that holds.
  [[nodiscard]] rondo_tensor seen(uint32_t child, uint32_t index) const;
  Status bring_back(uint32_t child, rondo_error* error);
  // Follows every stage(), whatever became of the task. More calls do no harm.
  void release(uint32_t child);

 private:
  struct Stage {
    Array<std::byte> block;      // Shared.
    Array<std::byte> snapshots;  // Private, and laid out alike.
    uint32_t use_count = 0;
    Stage* next = nullptr;
  };

  // Where a written view lies packed, if other tasks may use it there too.
  struct Copy {
    Stage* stage;
    uint64_t offset;

    [[nodiscard]] rondo_tensor seen(const rondo_tensor& view) const {
      return packed_at(view, stage->block.data() + offset);
    }
    [[nodiscard]] rondo_tensor snapshot(const rondo_tensor& view) const {
      return packed_at(view, stage->snapshots.data() + offset);
    }
  };

  // A child, and its task.
  struct User {
    Stage* stages;  // A list, which it owns.
    Stage* stage;   // Null unless its task has staged arguments.
    Staging staging;
    Copy copies[RONDO_MAX_TENSORS];
  };

  Stage* idle_stage(User& user);
  [[nodiscard]] Copy copy_in_use(const User& asker, const rondo_tensor& view) const;

  Allocator allocator_;
  SharedMemory& shared_;
  Array<User> users_;
};

}  // namespace rondo
