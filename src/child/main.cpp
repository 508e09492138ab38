// The program that a host spawns for each of its children.
#include <fcntl.h>
#include <sys/syscall.h>

#include <cstdio>
#include <cstdlib>

#include "child/servers.h"
#include "hierarchical/mailbox.h"
#include "hierarchical/shared_memory.h"

int main(int count, char** arguments) {
  using namespace rondo;
  constexpr int kMisused = 2;
  if (count != 4) {
    std::fputs("This program is started by Rondo's host workers, not by hand.\n", stderr);
    return kMisused;
  }
  if (std::strcmp(arguments[1], RONDO_VERSION_TEXT) != 0 ||
      std::strtoul(arguments[2], nullptr, 10) != kProtocolVersion) {
    std::fprintf(stderr, "%s belongs to Rondo %s, but the library is %s\n", arguments[0],
                 RONDO_VERSION_TEXT, arguments[1]);
    return kMisused;
  }
  const std::span<std::byte> shared = SharedMemory::map(kSharedMemoryDescriptor);
  if (shared.empty()) {
    std::perror("rondo-child: the host's shared memory");
    return EXIT_FAILURE;
  }
  // Neither the parent's files nor these two are for whatever a kernel may start.
  close(kSharedMemoryDescriptor);
  fcntl(kDoorbellDescriptor, F_SETFD, FD_CLOEXEC);
  syscall(SYS_close_range, kDoorbellDescriptor + 1, ~0U, 0);
  serve_as_chip(shared, std::strtoull(arguments[3], nullptr, 10), kDoorbellDescriptor, nullptr);
}
