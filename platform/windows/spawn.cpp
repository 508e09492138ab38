#include "onboard/spawn.h"

#include <process.h>

#include <algorithm>
#include <cerrno>

#include "base/checked.h"
#include "windows/system.h"

namespace rondo::platform {
namespace {

struct ThreadStart {
  void* (*body)(void*);
  void* context;
};

unsigned __stdcall enter_thread(void* pointer) {
  auto* given = static_cast<ThreadStart*>(pointer);
  const ThreadStart start = *given;
  system_allocator().destroy(given);
  start.body(start.context);
  return 0;
}

// That of the main thread, as the program's header has it, and at least what Linux gives.
uint64_t default_stack_bytes() {
  constexpr uint64_t kUsualStackBytes = uint64_t{8} << 20;
  const auto* program = reinterpret_cast<const char*>(GetModuleHandleW(nullptr));
  const auto* headers = reinterpret_cast<const IMAGE_NT_HEADERS*>(
      program + reinterpret_cast<const IMAGE_DOS_HEADER*>(program)->e_lfanew);
  return std::max<uint64_t>(kUsualStackBytes, headers->OptionalHeader.SizeOfStackReserve);
}

}  // namespace

int spawn(SystemThread& thread, void* (*body)(void*), void* context, uint64_t stack_bytes) {
  constexpr uint64_t kOwnBytes = uint64_t{64} << 10;  // Guard pages, and the runtime's frames.
  const uint64_t bytes =
      saturating_add(stack_bytes != 0 ? stack_bytes : default_stack_bytes(), kOwnBytes);
  if (bytes > UINT_MAX) return EINVAL;
  auto* start = system_allocator().create<ThreadStart>(ThreadStart{body, context});
  if (start == nullptr) return ENOMEM;
  unsigned id = 0;
  thread.handle = _beginthreadex(nullptr, static_cast<unsigned>(bytes), enter_thread, start,
                                 STACK_SIZE_PARAM_IS_A_RESERVATION, &id);
  thread.id = id;
  if (thread.handle != 0) return 0;
  system_allocator().destroy(start);
  return EAGAIN;
}

void join(const SystemThread& thread) {
  auto* handle = reinterpret_cast<HANDLE>(thread.handle);
  WaitForSingleObject(handle, INFINITE);
  CloseHandle(handle);
}

// MinGW's libraries do not list this function.
void name_this_thread(const char* name) {
  void* found = reinterpret_cast<void*>(
      GetProcAddress(GetModuleHandleW(L"kernel32.dll"), "SetThreadDescription"));
  Array<wchar_t> wide;
  if (found != nullptr && widen(name, wide) == 0)
    reinterpret_cast<HRESULT(WINAPI*)(HANDLE, PCWSTR)>(found)(GetCurrentThread(), wide.data());
}

}  // namespace rondo::platform
