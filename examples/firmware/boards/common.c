/* What both boards share: static data, and talking to the host. */
#include <string.h>

#include "board.h"

_Alignas(8) unsigned char board_stacks[BOARD_PROCESSORS][BOARD_STACK_BYTES]
    __attribute__((section(".bss.stacks")));

void board_load_static_data(void) {
  extern char data_begin[], data_end[], data_image[], bss_begin[], bss_end[];
  memcpy(data_begin, data_image, (size_t)(data_end - data_begin));
  memset(bss_begin, 0, (size_t)(bss_end - bss_begin));
}

enum { WRITE_TEXT = 0x04, EXIT_WITH_STATUS = 0x20, APPLICATION_EXIT = 0x20026 };

static void ask_host(uint32_t operation, const void* argument) {
  register uint32_t r0 __asm__("r0") = operation;
  register const void* r1 __asm__("r1") = argument;
#if __ARM_ARCH_PROFILE == 'M'
  __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
#else
  __asm__ volatile("svc 0xAB" : "+r"(r0) : "r"(r1) : "memory", "lr");
#endif
}

void board_print(const char* text) { ask_host(WRITE_TEXT, text); }

void board_print_number(uint64_t number) {
  char digits[21] = {0};
  char* first = &digits[20];
  do *--first = (char)('0' + number % 10);
  while ((number /= 10) != 0);
  board_print(first);
}

void board_exit(int status) {
  for (;;) ask_host(EXIT_WITH_STATUS, (uint32_t[]){APPLICATION_EXIT, (uint32_t)status});
}

void board_fault(void) {
  board_print("the processor faulted\n");
  board_exit(1);
}
