// clang-format off
//go:build !rondo_installed
//  clang-format on

// What the core finds beside an installed library, for a program that has the core compiled in.
#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "core_settings.h"
#include "libraries.h"
#include "processes.h"

// NOLINTBEGIN(bugprone-suspicious-include)
#define find_neighbour find_installed_neighbour
#include "linux/neighbours.cpp"
#undef find_neighbour

#define main child_main
#include "child/main.cpp"
#undef main
// NOLINTEND(bugprone-suspicious-include)

void* embedded_open_cjson() {
  static void* const library = dlopen("libcjson.so.1", RTLD_NOW);
  return library;
}

void* embedded_open_libffi() {
  static void* const library = dlopen("libffi.so.8", RTLD_NOW);
  return library;
}

// The linker puts it at the start of the file that this code is in.
extern "C" const ElfW(Ehdr) __ehdr_start;

namespace {

// A host's children are the program itself. It knows that it is one by this spelling of its path.
constexpr const char* kOwnProgram = "/proc/self/./exe";

// False under -buildmode=c-shared or plugin, where the program is another's.
bool is_in_program() {
  return getauxval(AT_PHDR) == reinterpret_cast<uintptr_t>(&__ehdr_start) + __ehdr_start.e_phoff;
}

// It runs before Go's runtime starts, so a child runs no Go code.
[[gnu::constructor]] void serve_if_child(int count, char** arguments) {
  if (count > 0 && std::string_view(arguments[0]) == kOwnProgram)
    std::exit(child_main(count, arguments));
}

}  // namespace

rondo::Status rondo::platform::find_neighbour(const char* relative, Path& out,
                                    rondo_error* error) {
  const bool is_child = std::string_view(relative).starts_with("rondo/rondo-child");
  if (is_child && !is_in_program()) return find_installed_neighbour(relative, out, error);
  if (!is_child && find_installed_neighbour(relative, out, error) == RONDO_OK) return RONDO_OK;
  // The loader searches for a library that has no folder.
  (void)std::snprintf(out, sizeof out, "%s", is_child ? kOwnProgram : relative);
  return RONDO_OK;
}
