// The memory that a host shares with its children.
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>

#include "base/checked.h"
#include "linux/descriptor.h"
#include "processes.h"

namespace rondo::platform {
namespace {

constexpr uint64_t kSmallestBytes = uint64_t{16} << 20;

uint64_t page_bytes() { return static_cast<uint64_t>(sysconf(_SC_PAGESIZE)); }

uint64_t wanted_bytes() {
  constexpr uint64_t kLeast = uint64_t{64} << 30;  // Ring heaps reserve much that is never used.
  uint64_t bytes =
      std::max(kLeast, 4 * static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * page_bytes());
  rlimit limit{};
  // A file past this limit would raise SIGXFSZ.
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0) bytes = std::min<uint64_t>(bytes, limit.rlim_cur);
  if (getrlimit(RLIMIT_AS, &limit) == 0) bytes = std::min<uint64_t>(bytes, limit.rlim_cur / 2);
  return std::min<uint64_t>(bytes, SIZE_MAX / 4) / kSmallestBytes * kSmallestBytes;
}

}  // namespace

std::span<std::byte> map_shared_file(int file) {
  struct stat about {};
  if (fstat(file, &about) != 0) return {};
  const auto size = static_cast<size_t>(about.st_size);
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file, 0);
  if (memory == MAP_FAILED) return {};
  madvise(memory, size, MADV_DONTDUMP);  // A core dump would fill every page of it.
  return {static_cast<std::byte*>(memory), size};
}

Status create_shared_file(SharedFile& out, rondo_error* error) {
  if (!keep_descriptor(out.handle, memfd_create("rondo-host", MFD_CLOEXEC | MFD_ALLOW_SEALING)))
    return fail_for_lack_of("shared memory", errno, error);
  const auto file = static_cast<int>(out.handle);
  // With no permissions, it cannot be opened again through /proc.
  if (fchmod(file, 0) != 0) return fail_for_lack_of("shared memory", errno, error);
  errno = EFBIG;
  for (uint64_t size = wanted_bytes(); out.bytes.empty() && size >= kSmallestBytes; size /= 2) {
    if (ftruncate(file, static_cast<off_t>(size)) == 0) out.bytes = map_shared_file(file);
  }
  // A child that could shorten the file could crash the parent.
  if (out.bytes.empty() || fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
    return fail_for_lack_of("shared memory", errno, error);
  return RONDO_OK;
}

void close_shared_file(SharedFile& file) {
  if (!file.bytes.empty()) munmap(file.bytes.data(), file.bytes.size());
  close_descriptor(file.handle);
}

void discard_shared_pages(void* memory, size_t bytes) {
  constexpr size_t kWorthACall = size_t{128} << 10;
  if (bytes < kWorthACall) return;
  const auto address = reinterpret_cast<uintptr_t>(memory);
  const uint64_t lead = align_up(address, page_bytes()) - address;
  madvise(static_cast<std::byte*>(memory) + lead, (bytes - lead) / page_bytes() * page_bytes(),
          MADV_REMOVE);
}

void sleep_on_shared(std::atomic<uint32_t>& word, uint32_t expected) {
  syscall(SYS_futex, &word, FUTEX_WAIT, expected, nullptr);
}

void wake_shared(std::atomic<uint32_t>& word) { syscall(SYS_futex, &word, FUTEX_WAKE, 1); }

}  // namespace rondo::platform
