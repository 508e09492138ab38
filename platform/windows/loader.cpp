// Windows lets nobody write to a loaded file, so its code cannot change under us.
#include "loader.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <cwchar>
#include <string_view>

#include "base/hash.h"
#include "platform.h"
#include "windows/pe_file.h"

namespace rondo::platform {
namespace {

// The part of a loaded file that lies at an address of its headers.
template <class Part>
const Part* part_at(HMODULE module, uint64_t address) {
  return reinterpret_cast<const Part*>(reinterpret_cast<const char*>(module) + address);
}

const IMAGE_NT_HEADERS& headers_of(HMODULE module) {
  const auto address = static_cast<DWORD>(part_at<IMAGE_DOS_HEADER>(module, 0)->e_lfanew);
  return *part_at<IMAGE_NT_HEADERS>(module, address);
}

bool is_same_build(const IMAGE_NT_HEADERS& a, const IMAGE_NT_HEADERS& b) {
  return a.FileHeader.TimeDateStamp == b.FileHeader.TimeDateStamp &&
         a.OptionalHeader.CheckSum == b.OptionalHeader.CheckSum &&
         a.OptionalHeader.SizeOfImage == b.OptionalHeader.SizeOfImage;
}

// The signature by which a debugger finds the file's symbols, if it has one.
std::string_view find_build_id(HMODULE module) {
  constexpr size_t kSignatureBytes = 24;  // "RSDS", a GUID and a count of rebuilds.
  const auto& list = headers_of(module).OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_DEBUG];
  for (const auto& entry : std::span(part_at<IMAGE_DEBUG_DIRECTORY>(module, list.VirtualAddress),
                                     list.Size / sizeof(IMAGE_DEBUG_DIRECTORY))) {
    if (entry.Type == IMAGE_DEBUG_TYPE_CODEVIEW && entry.AddressOfRawData != 0 &&
        entry.SizeOfData >= kSignatureBytes)
      return {part_at<char>(module, entry.AddressOfRawData), kSignatureBytes};
  }
  return {};
}

// Without the dialog that Windows would show for a missing dependency.
Status load(const wchar_t* path, DWORD flags, HMODULE& out, rondo_error* error) {
  DWORD mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX, &mode);
  out = LoadLibraryExW(path, nullptr, flags);
  const DWORD failure = GetLastError();
  SetThreadErrorMode(mode, nullptr);
  if (out != nullptr) return RONDO_OK;
  if (failure == ERROR_MOD_NOT_FOUND) {
    return fail(error, RONDO_NOT_FOUND, "%s",
                flags == 0 ? "No such file, or a DLL that it needs is missing"
                           : "a DLL that it needs is missing");
  }
  if (failure == ERROR_PROC_NOT_FOUND)
    return fail(error, RONDO_NOT_FOUND, "a DLL that it needs lacks a function that it calls");
  return fail(error, RONDO_INVALID_ARGUMENT, "Windows cannot load it (error %lu)", failure);
}

// Unloading a library under its threads is a crash, and OpenMP's libraries never join theirs. So
// those that can start one stay loaded.
class ThreadedLibraries {
 public:
  void keep_among(HMODULE module) {
    if (count_ == seen_.size() || std::ranges::count(seen_, module) != 0) return;
    seen_[count_++] = module;
    const DWORD imports = headers_of(module)
                              .OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT]
                              .VirtualAddress;
    if (imports == 0) return;
    for (const auto* from = part_at<IMAGE_IMPORT_DESCRIPTOR>(module, imports); from->Name != 0;
         ++from) {
      if (starts_threads(module, *from)) {
        GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                           reinterpret_cast<LPCWSTR>(module), &module);
        return;  // It keeps its own dependencies.
      }
      if (HMODULE needed = GetModuleHandleA(part_at<char>(module, from->Name))) keep_among(needed);
    }
  }

 private:
  static bool starts_threads(HMODULE module, const IMAGE_IMPORT_DESCRIPTOR& from) {
    constexpr std::string_view kStarters[] = {"CreateThread", "_beginthread", "_beginthreadex",
                                              "pthread_create"};
    if (from.OriginalFirstThunk == 0) return false;
    for (const auto* thunk = part_at<IMAGE_THUNK_DATA>(module, from.OriginalFirstThunk);
         thunk->u1.AddressOfData != 0; ++thunk) {
      if (IMAGE_SNAP_BY_ORDINAL(thunk->u1.Ordinal)) continue;
      const char* name =
          part_at<char>(module, thunk->u1.AddressOfData + offsetof(IMAGE_IMPORT_BY_NAME, Name));
      if (std::ranges::count(kStarters, name) != 0) return true;
    }
    return false;
  }

  std::array<HMODULE, 256> seen_{};
  size_t count_ = 0;
};

Status load_file(const Array<wchar_t>& path, HMODULE& out, rondo_error* error) {
  IMAGE_NT_HEADERS headers{};
  RONDO_TRY(check_plugin_file(path.data(), headers, error));
  RONDO_TRY(load(path.data(), LOAD_WITH_ALTERED_SEARCH_PATH, out, error));
  if (is_same_build(headers, headers_of(out))) return RONDO_OK;
  // The loader knows a library by its path, even once the file has been renamed.
  FreeLibrary(out);
  return fail(error, RONDO_INVALID_STATE,
              "an earlier build of it is still loaded; unbind that one's callables first, or give "
              "this one another name");
}

}  // namespace

Status open_library(const char* path, void** out, rondo_error* error) {
  Array<wchar_t> name;
  if (const int failure = full_path(nullptr, path, name))
    return fail(error, RONDO_INVALID_ARGUMENT, "the path is not usable: %s",
                std::strerror(failure));
  HMODULE module = nullptr;
  if (std::strpbrk(path, "/\\:") != nullptr ||
      GetFileAttributesW(name.data()) != INVALID_FILE_ATTRIBUTES) {
    RONDO_TRY(load_file(name, module, error));
  } else {
    if (widen(path, name) != 0) return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for a path");
    RONDO_TRY(load(name.data(), 0, module, error));
  }
  ThreadedLibraries().keep_among(module);
  *out = module;
  return RONDO_OK;
}

void close_library(void* library) { FreeLibrary(static_cast<HMODULE>(library)); }

void* find_symbol(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

Status hash_build(const void* symbol, uint64_t* out, rondo_error* error) {
  constexpr DWORD kLongestPath = 32768;
  HMODULE module = nullptr;
  GetModuleHandleExW(
      GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
      static_cast<LPCWSTR>(symbol), &module);
  const std::string_view build_id = find_build_id(module);
  *out = extend_hash(kEmptyHash, build_id);
  if (!build_id.empty()) return RONDO_OK;
  Array<wchar_t> path;
  if (!path.create(system_allocator(), kLongestPath))
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for a path");
  GetModuleFileNameW(module, path.data(), kLongestPath);
  return hash_plugin_file(path.data(), out, error);
}

}  // namespace rondo::platform
