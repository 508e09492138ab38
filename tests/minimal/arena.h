/* An allocator that never frees. */
#ifndef RONDO_TESTS_ARENA_H
#define RONDO_TESTS_ARENA_H

#include <rondo/rondo.h>
#include <string.h>

typedef struct arena {
  unsigned char* memory; /* Aligned to RONDO_HEAP_ALIGN. */
  size_t capacity, used, live;
} arena;

static inline void* arena_allocate(void* context, size_t bytes, size_t alignment) {
  arena* self = context;
  const size_t taken = (bytes + alignment - 1) / alignment * alignment;
  if (alignment != RONDO_HEAP_ALIGN || taken > self->capacity - self->used) return NULL;
  self->used += taken;
  self->live += bytes;
  return memset(self->memory + self->used - taken, 0xA5, taken);
}

static inline void arena_deallocate(void* context, void* memory, size_t bytes) {
  memset(memory, 0x5A, bytes);
  ((arena*)context)->live -= bytes;
}

#endif
