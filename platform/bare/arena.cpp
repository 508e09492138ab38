// The allocator over the board's arena: first fit, in multiples of RONDO_HEAP_ALIGN. Whoever frees
// a block states its size, so a block in use has no header, and rondo_worker_bytes_needed is exact.
#include "bare/board.h"
#include "base/mutex.h"

namespace rondo::platform {
namespace {

struct Gap {
  Gap* next;  // In order of address, and never touching this one.
  size_t bytes;

  [[nodiscard]] std::byte* end() { return reinterpret_cast<std::byte*>(this) + bytes; }
  void join_next() {
    if (end() != reinterpret_cast<std::byte*>(next)) return;
    *this = {next->next, bytes + next->bytes};
  }
};

Mutex arena_mutex;  // Guards both.
Gap* first_gap = nullptr;
bool is_arena_open = false;

size_t whole_units(size_t bytes) { return bytes & ~size_t{RONDO_HEAP_ALIGN - 1}; }
size_t block_bytes(size_t bytes) {
  return bytes == 0 ? RONDO_HEAP_ALIGN : whole_units(bytes + RONDO_HEAP_ALIGN - 1);
}

void open_arena() {
  auto* arena = static_cast<std::byte*>(rondo_bare_board.arena);
  const size_t skipped = (0 - reinterpret_cast<uintptr_t>(arena)) % RONDO_HEAP_ALIGN;
  if (arena != nullptr && rondo_bare_board.arena_bytes >= skipped + RONDO_HEAP_ALIGN)
    first_gap =
        new (arena + skipped) Gap{nullptr, whole_units(rondo_bare_board.arena_bytes - skipped)};
}

void* take_from_arena(void* /*context*/, size_t bytes, size_t /*alignment*/) {
  bytes = block_bytes(bytes);
  const Lock lock(arena_mutex);
  if (!std::exchange(is_arena_open, true)) open_arena();
  for (Gap** link = &first_gap; *link != nullptr; link = &(*link)->next) {
    Gap& gap = **link;
    if (gap.bytes < bytes) continue;
    gap.bytes -= bytes;
    if (gap.bytes == 0) *link = gap.next;
    return gap.end();
  }
  return nullptr;
}

void return_to_arena(void* /*context*/, void* memory, size_t bytes) {
  const Lock lock(arena_mutex);
  Gap* before = nullptr;
  Gap** link = &first_gap;
  for (; *link != nullptr && *link < memory; link = &(*link)->next) before = *link;
  *link = new (memory) Gap{*link, block_bytes(bytes)};
  (*link)->join_next();
  if (before != nullptr) before->join_next();
}

}  // namespace

Allocator system_allocator() { return Allocator({take_from_arena, return_to_arena, nullptr}); }
Allocator page_allocator() { return system_allocator(); }

}  // namespace rondo::platform
