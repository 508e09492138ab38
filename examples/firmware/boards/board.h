/* What the firmware needs of a board. Processor 0 runs main(), and the others become cores. */
#ifndef FIRMWARE_BOARD_H
#define FIRMWARE_BOARD_H

#include <rondo/bare.h>

#define BOARD_STACK_BYTES 16384

/* Interrupt handlers use the stack of the processor that they interrupt. */
extern unsigned char board_stacks[BOARD_PROCESSORS][BOARD_STACK_BYTES];

/* For rondo_bare_board. */
uint64_t board_now_ns(void);
void board_wait(uint64_t deadline_ns);
void board_wake(void);
uint32_t board_processor(void);

/* Calls `handler` once, from a timer's interrupt on this processor, which has one such timer. */
void board_start_timer(uint32_t microseconds, void (*handler)(void));

/* These reach the host through semihosting. */
void board_print(const char* text);
void board_print_number(uint64_t number);
_Noreturn void board_exit(int status);

/* For the boards themselves. */
void board_load_static_data(void);
_Noreturn void board_fault(void);
int main(void);

#endif
