/* What newlib needs to print a failed check and to exit. Only the tests use its heap. */
#include <stddef.h>

#include "board.h"

int _write(int file, const char* text, int length) {
  (void)file;
  for (int at = 0; at < length; ++at) board_print((char[]){text[at], '\0'});
  return length;
}

void* _sbrk(ptrdiff_t bytes) {
  extern char end[];
  static char* top = end;
  return (top += bytes) - bytes;
}

void _exit(int status) { board_exit(status); }
void _fini(void) {}
int _close(void) { return -1; }
int _fstat(void) { return -1; }
int _isatty(void) { return 0; }
int _lseek(void) { return -1; }
int _read(void) { return -1; }
