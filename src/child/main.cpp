// The program that a host spawns for each of its children.
#include <cstdio>
#include <cstdlib>

#include "child/servers.h"
#include "hierarchical/mailbox.h"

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
  std::span<std::byte> shared;
  platform::Handle doorbell = platform::kNoHandle;
  if (rondo_error error; platform::take_inheritance(shared, doorbell, &error) != RONDO_OK) {
    std::fprintf(stderr, "rondo-child: %s\n", error.message);
    return EXIT_FAILURE;
  }
  serve_as_chip(shared, std::strtoull(arguments[3], nullptr, 10), doorbell, false);
}
