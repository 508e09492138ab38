// The process-wide part of the port, for Linux.
#include <linux/futex.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <cstdlib>
#include <ctime>

#include "platform.h"

namespace rondo::platform {
namespace {

constexpr uint64_t kNanosPerSecond = 1'000'000'000;

// Blocks this large are mapped, so that they cost address space alone until they are touched.
constexpr size_t kMappedBytes = size_t{128} << 10;

void* map_pages(void* /*context*/, size_t bytes, size_t /*alignment*/) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

void unmap_pages(void* /*context*/, void* memory, size_t bytes) { munmap(memory, bytes); }

void* allocate(void* context, size_t bytes, size_t alignment) {
  if (bytes >= kMappedBytes) return map_pages(context, bytes, alignment);
  void* memory = nullptr;
  return posix_memalign(&memory, alignment, bytes) == 0 ? memory : nullptr;
}

void deallocate(void* context, void* memory, size_t bytes) {
  if (bytes < kMappedBytes) {
    std::free(memory);
  } else {
    unmap_pages(context, memory, bytes);
  }
}

// Advises on the whole pages of a block.
void advise(void* memory, size_t bytes, int advice) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t lead = (page - reinterpret_cast<uintptr_t>(memory) % page) % page;
  if (bytes > lead + page)
    madvise(static_cast<char*>(memory) + lead, (bytes - lead) / page * page, advice);
}

}  // namespace

const char* environment(const char* variable) {
  return std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
}

Allocator system_allocator() { return Allocator({allocate, deallocate, nullptr}); }

Allocator page_allocator() { return Allocator({map_pages, unmap_pages, nullptr}); }

uint64_t now_ns() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<uint64_t>(now.tv_sec) * kNanosPerSecond + static_cast<uint64_t>(now.tv_nsec);
}

void expect_dense_use(void* memory, size_t bytes) {
  constexpr size_t kHugePage = size_t{2} << 20;
  if (bytes >= kHugePage) advise(memory, bytes, MADV_HUGEPAGE);
}

void expect_sparse_use(void* memory, size_t bytes) {
  if (bytes >= kMappedBytes) advise(memory, bytes, MADV_NOHUGEPAGE);
}

uintptr_t thread_id() { return std::bit_cast<uintptr_t>(pthread_self()); }

void sleep_on(std::atomic<uint32_t>& word, uint32_t expected, uint64_t timeout_ns) {
  // Not a timespec: on a 32-bit target its seconds may be wider than this call takes.
  const long timeout[2] = {
      static_cast<long>(std::min<uint64_t>(timeout_ns / kNanosPerSecond, INT32_MAX)),
      static_cast<long>(timeout_ns % kNanosPerSecond)};
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, expected,
          timeout_ns == kForever ? nullptr : timeout);
}

void wake_all(std::atomic<uint32_t>& word) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void wake_any(std::atomic<uint32_t>& word) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1); }

}  // namespace rondo::platform
