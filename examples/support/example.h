/* What the examples' main programs share: arguments, memory, errors and a clock. */
#ifndef RONDO_EXAMPLE_H
#define RONDO_EXAMPLE_H

#include <rondo/rondo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Ends the program with `usage` if it was asked for, or given more than `most` arguments. */
static inline void check_usage(int argc, char** argv, int most, const char* usage) {
  const int asked = argc > 1 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0);
  if (!asked && argc <= most + 1) return;
  fprintf(asked ? stdout : stderr, "usage: %s\n", usage);
  exit(asked ? 0 : 2);
}

/* Argument `index` as a whole number from 1 to `most`, or `fallback` if it was left out. */
static inline int64_t count_argument(int argc, char** argv, int index, const char* name,
                                     int64_t fallback, int64_t most) {
  if (index >= argc) return fallback;
  char* end;
  const long long value = strtoll(argv[index], &end, 10);
  if (*end == '\0' && value >= 1 && value <= most) return value;
  fprintf(stderr, "%s must be a whole number from 1 to %lld, not '%s'\n", name, (long long)most,
          argv[index]);
  exit(2);
}

/* Zeroed memory, or the end of the program. */
static inline void* allocate(int64_t count, size_t element_bytes) {
  void* memory = calloc((size_t)count, element_bytes);
  if (memory) return memory;
  fprintf(stderr, "no memory for %lld elements of %zu bytes\n", (long long)count, element_bytes);
  exit(1);
}

static inline void exit_on_error(rondo_status status, const rondo_error* error) {
  if (status == RONDO_OK) return;
  fprintf(stderr, "%s: %s\n", rondo_status_name(status), error->message);
  exit(1);
}

static inline double now_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The next number in [0, 1) of a sequence that is the same on every machine. */
static inline double next_random(uint64_t* state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (double)(*state >> 11) * 0x1p-53;
}

#endif
