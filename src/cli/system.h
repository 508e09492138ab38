// The few things that the program does differently on Windows.
#pragma once

#include <rondo/types.h>

#include <filesystem>
#include <new>

namespace rondo::cli {

// Windows has no std::aligned_alloc. Null if there is no memory.
inline void* allocate_aligned(size_t bytes) {
  return operator new (bytes, std::align_val_t{RONDO_HEAP_ALIGN}, std::nothrow);
}
inline void free_aligned(void* memory) {
  operator delete (memory, std::align_val_t{RONDO_HEAP_ALIGN});
}

// Before anything is read or written.
void prepare_process();

// Has `handler` called for the first Ctrl-C or request to terminate. A second ends the process.
void handle_interrupts_once(void (*handler)(int));

// These leave the cause of a "no" in errno.
bool may_write(const std::filesystem::path& path);
bool may_search(const std::filesystem::path& folder);
bool put_on_disk(int descriptor);

}  // namespace rondo::cli
