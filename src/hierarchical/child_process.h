// One child of a host, as the operating system sees it.
#pragma once

#include <sys/types.h>

#include <span>

#include "base/allocator.h"
#include "hierarchical/descriptor.h"
#include "hierarchical/far_ends.h"

namespace rondo {

// What a new child is handed.
struct Inheritance {
  std::span<std::byte> shared;
  int shared_file;
  int doorbell;
  uint64_t mailbox_offset;
};

class ChildProcess {
 public:
  Status spawn(const char* program, const Inheritance& inheritance, const Allocator& allocator,
               rondo_error* error);
  Status fork(ServeAsChip serve, const Inheritance& inheritance, const Allocator& allocator,
              rondo_error* error);

  [[nodiscard]] bool is_running() const { return pid_ != 0; }
  // Readable once the child has ended; -1 on a kernel that has no such thing.
  [[nodiscard]] int handle() const { return handle_.get(); }
  void kill() const;
  // True if it has ended, which `how` then describes. It leaves no zombie.
  bool reap(std::span<char> how, bool blocks);

 private:
  void adopt(pid_t pid);

  pid_t pid_ = 0;
  Descriptor handle_;
};

}  // namespace rondo
