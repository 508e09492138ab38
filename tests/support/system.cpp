#include "support/system.h"

#include <algorithm>
#include <filesystem>
#include <random>

#ifdef _WIN32
// Declared here, since <windows.h> would take many names from the files compiled with this one.
extern "C" __declspec(dllimport) void* __stdcall GetModuleHandleW(const wchar_t* name);
#else
#include <dlfcn.h>
#endif

namespace harness {

std::filesystem::path path_of(const std::string& text) {
  return std::u8string(text.begin(), text.end());
}

std::string make_scratch_folder() {
  for (std::random_device random;;) {
    const auto folder =
        std::filesystem::temp_directory_path() / path_of("rondo-é日-" + std::to_string(random()));
    if (create_directory(folder)) return folder.string();
  }
}

#ifdef _WIN32

void* allocate_aligned(size_t bytes, size_t alignment) { return _aligned_malloc(bytes, alignment); }
void free_aligned(void* memory) { _aligned_free(memory); }

bool is_library_loaded(const std::string& path) {
  const std::filesystem::path name = path_of(path).filename();
  return !name.empty() && GetModuleHandleW(name.c_str()) != nullptr;
}

#else

void* allocate_aligned(size_t bytes, size_t alignment) {
  void* memory = nullptr;
  return posix_memalign(&memory, std::max(alignment, sizeof(void*)), bytes) == 0 ? memory : nullptr;
}

void free_aligned(void* memory) { std::free(memory); }

bool is_library_loaded(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD);
  if (library != nullptr) dlclose(library);
  return library != nullptr;
}

#endif

}  // namespace harness
