#include "windows/system.h"

#include <algorithm>
#include <cerrno>
#include <cwchar>
#include <string_view>

#include "platform.h"

namespace rondo::platform {
namespace {

int concatenate(std::wstring_view first, std::wstring_view second, std::wstring_view third,
                Array<wchar_t>& out) {
  if (!out.reserve(system_allocator(), first.size() + second.size() + third.size() + 1))
    return ENOMEM;
  wchar_t* end = out.data();
  for (const std::wstring_view piece : {first, second, third}) end += piece.copy(end, piece.size());
  *end = L'\0';
  return 0;
}

}  // namespace

int widen(const char* text, Array<wchar_t>& out) {
  const int count = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, nullptr, 0);
  if (count == 0) return EILSEQ;
  if (!out.reserve(system_allocator(), static_cast<size_t>(count))) return ENOMEM;
  MultiByteToWideChar(CP_UTF8, 0, text, -1, out.data(), count);
  return 0;
}

int narrow(const wchar_t* text, Array<char>& out) {
  const int count = WideCharToMultiByte(CP_UTF8, 0, text, -1, nullptr, 0, nullptr, nullptr);
  if (count == 0) return EILSEQ;
  if (!out.reserve(system_allocator(), static_cast<size_t>(count))) return ENOMEM;
  WideCharToMultiByte(CP_UTF8, 0, text, -1, out.data(), count, nullptr, nullptr);
  return 0;
}

int full_path(const wchar_t* folder, const char* path, Array<wchar_t>& out) {
  Array<wchar_t> given;
  if (const int failure = widen(path, given)) return failure;
  std::ranges::replace(given, L'/', L'\\');
  if (folder != nullptr) return concatenate(folder, L"\\", given.data(), out);

  // Another thread may change the directory between two calls, so there is one.
  constexpr DWORD kLongestPath = 32768;
  Array<wchar_t> buffer;
  if (!buffer.reserve(system_allocator(), kLongestPath)) return ENOMEM;
  const DWORD length = GetFullPathNameW(given.data(), kLongestPath, buffer.data(), nullptr);
  if (length == 0) return last_errno();
  if (length >= kLongestPath) return ENAMETOOLONG;
  const std::wstring_view full(buffer.data(), length);
  if (full.starts_with(LR"(\\?\)") || full.starts_with(LR"(\\.\)"))
    return concatenate(full, {}, {}, out);
  if (full.starts_with(LR"(\\)")) return concatenate(LR"(\\?\UNC)", full.substr(1), {}, out);
  return concatenate(LR"(\\?\)", full, {}, out);
}

int last_errno() {
  switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
      return ENOENT;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
      return EEXIST;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
      return EACCES;
    case ERROR_WRITE_PROTECT:
      return EROFS;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
      return ENOSPC;
    case ERROR_FILE_TOO_LARGE:
      return EFBIG;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
    case ERROR_PIPE_NOT_CONNECTED:
      return EPIPE;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
      return ENOMEM;
    case ERROR_INVALID_HANDLE:
      return EBADF;
    case ERROR_INVALID_NAME:
      return EINVAL;
    case ERROR_FILENAME_EXCED_RANGE:
      return ENAMETOOLONG;
    case ERROR_DIRECTORY:
      return ENOTDIR;
    default:
      return EIO;
  }
}

}  // namespace rondo::platform
