#include "hierarchical/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

namespace rondo {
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

SharedMemory::~SharedMemory() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

std::span<std::byte> SharedMemory::map(int file) {
  struct stat about {};
  if (fstat(file, &about) != 0) return {};
  const auto size = static_cast<size_t>(about.st_size);
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file, 0);
  if (memory == MAP_FAILED) return {};
  madvise(memory, size, MADV_DONTDUMP);  // A core dump would fill every page of it.
  return {static_cast<std::byte*>(memory), size};
}

Status SharedMemory::create(rondo_error* error) {
  epoch_ = platform::process_epoch();
  // With no permissions, it cannot be opened again through /proc.
  if (!file_.reset(memfd_create("rondo-host", MFD_CLOEXEC | MFD_ALLOW_SEALING)) ||
      fchmod(file(), 0) != 0) {
    return fail_for_lack_of("shared memory", errno, error);
  }
  errno = EFBIG;
  for (uint64_t size = wanted_bytes(); bytes_.empty() && size >= kSmallestBytes; size /= 2) {
    if (ftruncate(file(), static_cast<off_t>(size)) == 0) bytes_ = map(file());
  }
  // A child that could shorten the file could crash the parent.
  if (bytes_.empty() || fcntl(file(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
    return fail_for_lack_of("shared memory", errno, error);
  if (extents_.reset(bytes_.size())) return RONDO_OK;
  return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the list of shared blocks");
}

Allocator SharedMemory::allocator() {
  const auto allocate = [](void* context, size_t bytes, size_t /*alignment*/) -> void* {
    SharedMemory& self = *static_cast<SharedMemory*>(context);
    const auto offset = self.extents_.take(bytes);
    return offset ? self.bytes_.data() + *offset : nullptr;
  };
  const auto deallocate = [](void* context, void* memory, size_t bytes) {
    SharedMemory& self = *static_cast<SharedMemory*>(context);
    // After a fork the pages are still the original's.
    if (self.epoch_ != platform::process_epoch()) return;
    discard_shared_pages(memory, bytes);
    self.extents_.give_back(
        static_cast<uint64_t>(static_cast<std::byte*>(memory) - self.bytes_.data()), bytes);
  };
  return Allocator({allocate, deallocate, this});
}

void discard_shared_pages(void* memory, size_t bytes) {
  constexpr size_t kWorthACall = size_t{128} << 10;
  if (bytes < kWorthACall) return;
  const auto address = reinterpret_cast<uintptr_t>(memory);
  const uint64_t lead = align_up(address, page_bytes()) - address;
  madvise(static_cast<std::byte*>(memory) + lead, (bytes - lead) / page_bytes() * page_bytes(),
          MADV_REMOVE);
}

}  // namespace rondo
