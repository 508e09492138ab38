// The process-wide part of the port, for Windows.
#include <malloc.h>

#include <algorithm>
#include <cstring>

#include "base/mutex.h"
#include "onboard/spawn.h"
#include "platform.h"
#include "windows/system.h"

namespace rondo::platform {
namespace {

// Blocks this large get pages of their own, which take no memory until they are touched.
constexpr size_t kPagedBytes = size_t{128} << 10;

void* take_pages(void* /*context*/, size_t bytes, size_t /*alignment*/) {
  return VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void return_pages(void* /*context*/, void* memory, size_t /*bytes*/) {
  VirtualFree(memory, 0, MEM_RELEASE);
}

void* allocate(void* context, size_t bytes, size_t alignment) {
  return bytes >= kPagedBytes ? take_pages(context, bytes, alignment)
                              : _aligned_malloc(bytes, alignment);
}

void deallocate(void* context, void* memory, size_t bytes) {
  if (bytes >= kPagedBytes) {
    return_pages(context, memory, bytes);
  } else {
    _aligned_free(memory);
  }
}

// Windows holds variables as UTF-16. Each value that was asked for is kept as UTF-8 for good, since
// nobody says when they are done with it.
class Values {
 public:
  const char* keep(const char* text) {
    const Lock lock(mutex_);
    for (const Value* value = latest_; value != nullptr; value = value->earlier) {
      if (std::strcmp(value->text.data(), text) == 0) return value->text.data();
    }
    const Allocator allocator = system_allocator();
    auto* added = allocator.create<Value>();
    if (added == nullptr || !copy_text(allocator, text, added->text)) {
      allocator.destroy(added);
      return nullptr;
    }
    added->earlier = std::exchange(latest_, added);
    return added->text.data();
  }

 private:
  struct Value {
    Array<char> text;
    const Value* earlier = nullptr;
  };

  Mutex mutex_;  // Guards `latest_`.
  const Value* latest_ = nullptr;
};

Values variable_values;

}  // namespace

const char* environment(const char* variable) {
  constexpr DWORD kLongestValue = 32768;
  Array<wchar_t> name;
  Array<wchar_t> value;
  Array<char> text;
  if (widen(variable, name) != 0 || GetEnvironmentVariableW(name.data(), nullptr, 0) == 0 ||
      !value.create(system_allocator(), kLongestValue)) {
    return nullptr;
  }
  GetEnvironmentVariableW(name.data(), value.data(), kLongestValue);
  return narrow(value.data(), text) == 0 ? variable_values.keep(text.data()) : nullptr;
}

const rondo_runtime_env* exported_ring_sizes() {
  const FARPROC symbol = GetProcAddress(GetModuleHandleW(nullptr), "rondo_default_ring_sizes");
  return reinterpret_cast<const rondo_runtime_env*>(symbol);
}

Allocator system_allocator() { return Allocator({allocate, deallocate, nullptr}); }

Allocator page_allocator() { return Allocator({take_pages, return_pages, nullptr}); }

uint64_t now_ns() {
  constexpr uint64_t kNanosPerSecond = 1'000'000'000;
  LARGE_INTEGER frequency;
  LARGE_INTEGER counter;
  QueryPerformanceFrequency(&frequency);
  QueryPerformanceCounter(&counter);
  const auto ticks = static_cast<uint64_t>(counter.QuadPart);
  const auto rate = static_cast<uint64_t>(frequency.QuadPart);
  return ticks / rate * kNanosPerSecond + ticks % rate * kNanosPerSecond / rate;
}

// Windows has no fork, no signal masks, and no large pages that come by themselves.
bool count_forks() { return true; }
uint32_t process_epoch() { return 0; }
Caller describe_caller() { return {float_mode(), 0}; }
uint64_t block_own_signals() { return 0; }
void set_blocked_signals(uint64_t /*mask*/) {}
void expect_dense_use(void* /*memory*/, size_t /*bytes*/) {}
void expect_sparse_use(void* /*memory*/, size_t /*bytes*/) {}

uintptr_t thread_id() { return GetCurrentThreadId(); }

void sleep_on(std::atomic<uint32_t>& word, uint32_t expected, uint64_t timeout_ns) {
  constexpr uint64_t kNanosPerMilli = 1'000'000;
  const uint64_t timeout_ms =
      timeout_ns / kNanosPerMilli + (timeout_ns % kNanosPerMilli != 0 ? 1 : 0);
  WaitOnAddress(&word, &expected, sizeof expected,
                static_cast<DWORD>(std::min<uint64_t>(timeout_ms, INFINITE)));
}

void wake_all(std::atomic<uint32_t>& word) { WakeByAddressAll(&word); }
// Under Wine, WakeByAddressSingle may pick a thread that an earlier call has woken already.
void wake_any(std::atomic<uint32_t>& word) { wake_all(word); }

}  // namespace rondo::platform
