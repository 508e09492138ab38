/* Assertions that end the program, and that NDEBUG leaves alone. */
#ifndef RONDO_TESTS_CHECK_H
#define RONDO_TESTS_CHECK_H

#include <rondo/rondo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static rondo_error error;

static inline void check(int holds, const char* text, const char* file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: failed: %s\nlast error: %s\n", file, line, text, error.message);
  exit(1);
}

#define CHECK(condition) check((condition) != 0, #condition, __FILE__, __LINE__)
#define CHECK_OK(call) CHECK((call) == RONDO_OK)
#define CHECK_FAILS(call, status, text) CHECK((call) == (status) && strstr(error.message, text))

#endif
