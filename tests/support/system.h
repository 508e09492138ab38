// What the tests need that standard C++ lacks, or that Windows spells otherwise.
#pragma once

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#ifdef _WIN32
inline int setenv(const char* name, const char* value, int /*overwrite*/) {
  return _putenv_s(name, value);
}
inline int unsetenv(const char* name) { return _putenv_s(name, ""); }
#endif

namespace harness {

// Null if there is no memory.
void* allocate_aligned(size_t bytes, size_t alignment);
void free_aligned(void* memory);

// Takes the text as UTF-8, which on Windows a path by itself may not.
std::filesystem::path path_of(const std::string& text);

// A new folder among the temporary files. Its name is not ASCII.
std::string make_scratch_folder();

bool is_library_loaded(const std::string& path);

}  // namespace harness
