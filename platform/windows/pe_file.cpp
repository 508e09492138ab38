#include "windows/pe_file.h"

#include <cerrno>
#include <cstring>

#include "base/hash.h"

// The linker's name for the start of the file that this code ends up in.
extern "C" const IMAGE_DOS_HEADER __ImageBase;

namespace rondo::platform {
namespace {

class InputFile {
 public:
  explicit InputFile(const wchar_t* path)
      : handle_(CreateFileW(path, GENERIC_READ,
                            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                            OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr)) {}
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() {
    if (handle_ != INVALID_HANDLE_VALUE) CloseHandle(handle_);
  }

  // At once after the constructor.
  Status measure(uint64_t& size, rondo_error* error) const {
    if (handle_ == INVALID_HANDLE_VALUE) {
      const int failure = last_errno();
      if (failure == ENOENT) return fail(error, RONDO_NOT_FOUND, "no such file");
      return fail(error, RONDO_IO_ERROR, "cannot read the file: %s", std::strerror(failure));
    }
    BY_HANDLE_FILE_INFORMATION about{};
    if (GetFileType(handle_) != FILE_TYPE_DISK ||
        GetFileInformationByHandle(handle_, &about) == 0 ||
        (about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0) {
      return fail(error, RONDO_INVALID_ARGUMENT, "not a regular file");
    }
    size = uint64_t{about.nFileSizeHigh} << 32 | about.nFileSizeLow;
    return RONDO_OK;
  }

  [[nodiscard]] bool read(void* out, DWORD bytes, uint64_t offset) const {
    OVERLAPPED place{};
    place.Offset = static_cast<DWORD>(offset);
    place.OffsetHigh = static_cast<DWORD>(offset >> 32);
    DWORD count = 0;
    return ReadFile(handle_, out, bytes, &count, &place) != 0 && count == bytes;
  }

 private:
  HANDLE handle_;
};

}  // namespace

// The loader has one code for all of these faults.
Status check_plugin_file(const wchar_t* path, IMAGE_NT_HEADERS& out, rondo_error* error) {
  const InputFile file(path);
  uint64_t size = 0;
  RONDO_TRY(file.measure(size, error));
  IMAGE_DOS_HEADER start{};
  if (!file.read(&start, sizeof start, 0) || start.e_magic != IMAGE_DOS_SIGNATURE ||
      !file.read(&out, sizeof out, static_cast<DWORD>(start.e_lfanew)) ||
      out.Signature != IMAGE_NT_SIGNATURE ||
      (out.FileHeader.Characteristics & IMAGE_FILE_DLL) == 0) {
    return fail(error, RONDO_INVALID_ARGUMENT, "not a shared object, which on Windows is a DLL");
  }
  const auto* own = reinterpret_cast<const IMAGE_NT_HEADERS*>(
      reinterpret_cast<uintptr_t>(&__ImageBase) + static_cast<DWORD>(__ImageBase.e_lfanew));
  if (out.FileHeader.Machine != own->FileHeader.Machine)
    return fail(error, RONDO_UNSUPPORTED, "built for another kind of processor");
  const uint64_t table = uint64_t{static_cast<DWORD>(start.e_lfanew)} +
                         offsetof(IMAGE_NT_HEADERS, OptionalHeader) +
                         out.FileHeader.SizeOfOptionalHeader;
  for (uint64_t index = 0; index < out.FileHeader.NumberOfSections; ++index) {
    IMAGE_SECTION_HEADER section{};
    if (!file.read(&section, sizeof section, table + index * sizeof section) ||
        uint64_t{section.PointerToRawData} + section.SizeOfRawData > size) {
      return fail(error, RONDO_INVALID_ARGUMENT, "the file is truncated");
    }
  }
  return RONDO_OK;
}

Status hash_plugin_file(const wchar_t* path, uint64_t* out, rondo_error* error) {
  const InputFile file(path);
  uint64_t size = 0;
  RONDO_TRY(file.measure(size, error));
  char block[4096];
  *out = kEmptyHash;
  for (uint64_t at = 0; at < size; at += sizeof block) {
    const auto bytes = static_cast<DWORD>(std::min<uint64_t>(size - at, sizeof block));
    if (!file.read(block, bytes, at)) return fail(error, RONDO_IO_ERROR, "cannot read the file");
    *out = extend_hash(*out, {block, bytes});
  }
  return RONDO_OK;
}

}  // namespace rondo::platform
