// A folder's handle is the address of its full path, since Windows opens nothing relative to one.
#include "files.h"

#include <algorithm>
#include <cerrno>
#include <cwchar>

#include "platform.h"
#include "windows/system.h"

namespace rondo::platform {
namespace {

HANDLE native(Handle file) { return reinterpret_cast<HANDLE>(file); }
Array<wchar_t>* path_of(Handle folder) { return reinterpret_cast<Array<wchar_t>*>(folder); }
int errno_unless(BOOL succeeded) { return succeeded != 0 ? 0 : last_errno(); }

// Calls `action` with the full path of `name`.
template <class Action>
int at_path(Handle folder, const char* name, Action action) {
  Array<wchar_t> path;
  const int failure =
      full_path(folder == kNoHandle ? nullptr : path_of(folder)->data(), name, path);
  return failure != 0 ? failure : action(path.data());
}

bool exists(const wchar_t* path) { return GetFileAttributesW(path) != INVALID_FILE_ATTRIBUTES; }

}  // namespace

// The prefix, a drive and a server cannot be made, so only the last folder's failure counts.
int make_ancestors(const char* path) {
  return at_path(kNoHandle, path, [](wchar_t* full) {
    int failure = 0;
    for (wchar_t* end = full; (end = std::wcschr(end + 1, L'\\')) != nullptr;) {
      const wchar_t next = std::exchange(end[1], L'\0');
      failure = exists(full) ? 0 : errno_unless(CreateDirectoryW(full, nullptr));
      end[1] = next;
    }
    return failure == EEXIST ? 0 : failure;
  });
}

int make_folder(const char* path) { return make_folder_in(kNoHandle, path); }

int open_folder(const char* path, Handle& out) {
  auto* full = system_allocator().create<Array<wchar_t>>();
  const int failure = full == nullptr ? ENOMEM : full_path(nullptr, path, *full);
  if (failure != 0) system_allocator().destroy(full);
  out = failure == 0 ? reinterpret_cast<Handle>(full) : kNoHandle;
  return failure;
}

void close_folder(Handle folder) { system_allocator().destroy(path_of(folder)); }

int make_folder_in(Handle folder, const char* name) {
  return at_path(folder, name,
                 [](const wchar_t* path) { return errno_unless(CreateDirectoryW(path, nullptr)); });
}

int create_file_in(Handle folder, const char* name, Handle& out) {
  out = kNoHandle;
  return at_path(folder, name, [&](const wchar_t* path) {
    HANDLE file = CreateFileW(path, GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr,
                              CREATE_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr);
    if (file == INVALID_HANDLE_VALUE) return last_errno();
    out = reinterpret_cast<Handle>(file);
    return 0;
  });
}

int rename_in(Handle folder, const char* from, const char* to) {
  return at_path(folder, from, [&](const wchar_t* old_path) {
    return at_path(folder, to, [&](const wchar_t* new_path) {
      return errno_unless(MoveFileExW(old_path, new_path, MOVEFILE_REPLACE_EXISTING));
    });
  });
}

void remove_in(Handle folder, const char* name) {
  at_path(folder, name, [](const wchar_t* path) { return errno_unless(DeleteFileW(path)); });
}

int write_all(Handle file, std::string_view bytes) {
  constexpr size_t kLongestWrite = size_t{1} << 30;
  for (DWORD written = 0; !bytes.empty(); bytes.remove_prefix(written)) {
    const auto wanted = static_cast<DWORD>(std::min(bytes.size(), kLongestWrite));
    if (WriteFile(native(file), bytes.data(), wanted, &written, nullptr) == 0) return last_errno();
    if (written == 0) Sleep(1);  // A pipe that does not block is full.
  }
  return 0;
}

int close_file(Handle file) { return errno_unless(CloseHandle(native(file))); }

Handle standard_error() { return reinterpret_cast<Handle>(GetStdHandle(STD_ERROR_HANDLE)); }

// Windows does not say whether a write to a pipe would wait.
bool await_room(Handle /*file*/, uint32_t /*patience_ms*/) { return true; }

uint64_t system_process_id() { return GetCurrentProcessId(); }
uint64_t system_thread_id() { return GetCurrentThreadId(); }

// Windows does not say, and its own clock reads the counter where it can.
bool is_counter_steady() { return false; }

void call_in_forked_children(void (* /*function*/)()) {}

}  // namespace rondo::platform
