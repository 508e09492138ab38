/* Arm's MPS2 board with a Cortex-M3. Timer 0 is the firmware's, timer 1 is the clock, and SysTick
 * ends each sleep within a millisecond. */
#include "board.h"

typedef volatile struct timer { uint32_t control, value, reload, interrupt; } timer;

#define ALARM ((timer*)0x40000000)
#define CLOCK ((timer*)0x40001000)
#define SYSTICK ((volatile uint32_t*)0xE000E010) /* Control, then reload. */
#define ENABLED_INTERRUPTS (*(volatile uint32_t*)0xE000E100)

enum { NS_A_TICK = 40, TIMER_RUNS = 1, TIMER_INTERRUPTS = 8, ALARM_INTERRUPT = 8 };

static uint32_t mask_interrupts(void) {
  uint32_t before;
  __asm__ volatile("mrs %0, primask\n cpsid i" : "=r"(before) : : "memory");
  return before;
}

static void restore_interrupts(uint32_t before) {
  __asm__ volatile("msr primask, %0" : : "r"(before) : "memory");
}

/* The timer counts down in 32 bits, and SysTick reads it long before it has gone round. */
uint64_t board_now_ns(void) {
  static uint64_t ticks;
  const uint32_t before = mask_interrupts();
  const uint64_t now = ticks += ~CLOCK->value - (uint32_t)ticks;
  restore_interrupts(before);
  return now * NS_A_TICK;
}

static volatile int is_woken;

void board_wake(void) { is_woken = 1; }

/* A masked interrupt still ends the sleep, so none can slip in between the test and the wfi. */
void board_wait(uint64_t deadline_ns) {
  (void)deadline_ns;
  const uint32_t before = mask_interrupts();
  if (!is_woken) __asm__ volatile("wfi");
  is_woken = 0;
  restore_interrupts(before);
}

uint32_t board_processor(void) { return 0; }

static void (*volatile alarm_handler)(void);

void board_start_timer(uint32_t microseconds, void (*handler)(void)) {
  alarm_handler = handler;
  ALARM->reload = UINT32_MAX;
  ALARM->value = microseconds * (1000 / NS_A_TICK);
  ALARM->control = TIMER_RUNS | TIMER_INTERRUPTS;
}

static void on_alarm(void) {
  ALARM->control = 0;
  ALARM->interrupt = 1;
  alarm_handler();
}

static void on_tick(void) { board_now_ns(); }

void reset(void) {
  board_load_static_data();
  CLOCK->reload = UINT32_MAX;
  CLOCK->control = TIMER_RUNS;
  SYSTICK[1] = 1000000 / NS_A_TICK - 1;
  SYSTICK[0] = 7; /* It runs, and interrupts, by the processor's clock. */
  ENABLED_INTERRUPTS = 1 << ALARM_INTERRUPT;
  board_exit(main());
}

__attribute__((section(".vectors"), used)) static const struct {
  void* stack;
  void (*handlers[16 + ALARM_INTERRUPT])(void);
} vectors = {board_stacks + 1,
             {reset, board_fault, board_fault, [14] = on_tick, [15 + ALARM_INTERRUPT] = on_alarm}};
