// Finding the files that are installed with the library: the children's program, and librondo_mpi.
#include <unistd.h>

#include <cinttypes>
#include <climits>
#include <cstdio>
#include <cstring>

#include "processes.h"

namespace rondo::platform {
namespace {

static_assert(PATH_MAX == kMaxPathBytes);

// The kernel's list has absolute paths, where the loader's may predate a change of directory.
bool find_own_folder(Path& folder) {
  FILE* maps = std::fopen("/proc/self/maps", "re");
  if (maps == nullptr) return false;
  const auto address = reinterpret_cast<uintptr_t>(&find_own_folder);
  char line[PATH_MAX + 128];
  const char* path = nullptr;
  while (path == nullptr && std::fgets(line, sizeof line, maps) != nullptr) {
    char* rest = nullptr;
    const uintmax_t begin = std::strtoumax(line, &rest, 16);
    if (*rest == '-' && begin <= address && address < std::strtoumax(rest + 1, nullptr, 16))
      path = std::strchr(line, '/');
  }
  (void)std::fclose(maps);
  if (path == nullptr) return false;
  const auto length = static_cast<int>(std::strrchr(path, '/') - path);
  return std::snprintf(folder, sizeof folder, "%.*s", length, path) < PATH_MAX;
}

}  // namespace

Status find_neighbour(const char* relative, Path& out, rondo_error* error) {
  const auto is_in = [&](const char* folder, const char* below) {
    return std::snprintf(out, sizeof out, "%s%s/%s", folder, below, relative) < PATH_MAX &&
           access(out, R_OK) == 0;
  };
  const char* chosen = environment("RONDO_LIBRARY_DIR");
  if (chosen != nullptr && chosen[0] != '\0') {
    if (is_in(chosen, "")) return RONDO_OK;
    return fail(error, RONDO_NOT_FOUND, "RONDO_LIBRARY_DIR is \"%.300s\", which has no %s", chosen,
                relative);
  }
  char own[PATH_MAX] = "";
  if ((find_own_folder(own) && (is_in(own, "") || is_in(own, "/../lib"))) ||
      is_in(RONDO_INSTALLED_LIBDIR, "")) {
    return RONDO_OK;
  }
  return fail(
      error, RONDO_NOT_FOUND,
      "%s is neither in \"%.150s\" nor in \"%.150s\"; install it, or set RONDO_LIBRARY_DIR to "
      "the folder of Rondo's libraries",
      relative, own, RONDO_INSTALLED_LIBDIR);
}

}  // namespace rondo::platform
