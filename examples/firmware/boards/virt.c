/* QEMU's virt board with four Cortex-A15s. Each has a physical timer, which is the firmware's, and
 * a virtual one, which ends its sleep. They wake each other by an interrupt. */
#include <stdatomic.h>

#include "board.h"

#define DISTRIBUTOR(offset) (*(volatile uint32_t*)(0x08000000 + (offset)))
#define INTERFACE(offset) (*(volatile uint32_t*)(0x08010000 + (offset)))
#define SET_REGISTER(name, value) \
  __asm__ volatile("mcr p15, 0, %0, " name "\n isb" : : "r"(value) : "memory")
#define TEXT_OF(macro) TEXT(macro)
#define TEXT(tokens) #tokens

enum { CONTROL = 0, SET_ENABLED = 0x100, SEND = 0xF00 }; /* Of the interrupts' distributor. */
enum {
  PRIORITY_MASK = 4,
  ACKNOWLEDGE = 0xC,
  END = 0x10
}; /* Of each processor's interface to it. */
enum { WAKE_INTERRUPT = 0, SLEEP_INTERRUPT = 27, ALARM_INTERRUPT = 30, NO_INTERRUPT = 1023 };

/* Every processor begins at `reset`, on a stack of its own, and stays in supervisor mode. */
__asm__(
    "  .pushsection .vectors, \"ax\"\n"
    "  .arm\n"
    "  .global reset\n"
    "reset:\n"
    "  b 1f\n"
    "  .rept 5\n b 3f\n .endr\n"
    "  b 2f\n"
    "  b 3f\n"
    "1:mrc p15, 0, r0, c0, c0, 5\n"
    "  and r0, #0xFF\n"
    "  ldr r1, =" TEXT_OF(BOARD_STACK_BYTES) "\n"
    "  ldr r2, =board_stacks\n"
    "  mla r2, r0, r1, r2\n"
    "  add sp, r2, r1\n"
    "  blx start_processor\n"
    "2:sub lr, #4\n"
    "  srsdb sp!, #0x13\n"
    "  cps #0x13\n"
    "  push {r0-r4, r12, lr}\n"
    "  mov r4, sp\n"
    "  bic sp, #7\n"
    "  blx on_interrupt\n"
    "  mov sp, r4\n"
    "  pop {r0-r4, r12, lr}\n"
    "  clrex\n"
    "  rfeia sp!\n"
    "3:cps #0x13\n"
    "  blx board_fault\n"
    "  .ltorg\n"
    "  .thumb\n"
    "  .popsection\n");
void reset(void);

uint32_t board_processor(void) {
  uint32_t affinity;
  __asm__("mrc p15, 0, %0, c0, c0, 5" : "=r"(affinity));
  return affinity & 0xFF;
}

static uint32_t ns_a_tick(void) {
  uint32_t hertz;
  __asm__("mrc p15, 0, %0, c14, c0, 0" : "=r"(hertz));
  return 1000000000 / hertz;
}

uint64_t board_now_ns(void) {
  uint64_t ticks;
  __asm__ volatile("isb\n mrrc p15, 1, %Q0, %R0, c14" : "=r"(ticks));
  return ticks * ns_a_tick();
}

static atomic_uint woken; /* A bit for each processor. */

void board_wake(void) {
  const unsigned all = (1U << BOARD_PROCESSORS) - 1;
  const unsigned others = all & ~atomic_fetch_or(&woken, all) & ~(1U << board_processor());
  __asm__ volatile("dsb");
  if (others != 0) DISTRIBUTOR(SEND) = others << 16 | WAKE_INTERRUPT;
}

/* A masked interrupt still ends the sleep, so none can slip in between the test and the wfi. */
void board_wait(uint64_t deadline_ns) {
  const unsigned own = 1U << board_processor();
  __asm__ volatile("cpsid i" : : : "memory");
  if ((woken & own) == 0) {
    __asm__ volatile("mcrr p15, 3, %Q0, %R0, c14" : : "r"(deadline_ns / ns_a_tick() + 1));
    SET_REGISTER("c14, c3, 1", deadline_ns != UINT64_MAX);
    __asm__ volatile("wfi");
    SET_REGISTER("c14, c3, 1", 0);
  }
  woken &= ~own;
  __asm__ volatile("cpsie i" : : : "memory");
}

static void (*volatile alarm_handlers[BOARD_PROCESSORS])(void);

void board_start_timer(uint32_t microseconds, void (*handler)(void)) {
  alarm_handlers[board_processor()] = handler;
  SET_REGISTER("c14, c2, 0", microseconds * 1000 / ns_a_tick());
  SET_REGISTER("c14, c2, 1", 1);
}

__attribute__((used)) static void on_interrupt(void) {
  const uint32_t source = INTERFACE(ACKNOWLEDGE);
  if (source == ALARM_INTERRUPT) {
    SET_REGISTER("c14, c2, 1", 0);
    alarm_handlers[board_processor()]();
  }
  if (source != NO_INTERRUPT) INTERFACE(END) = source;
}

/* Atomic operations need memory that is cached and shared, and only the MMU can say so. Each
 * megabyte maps to itself. */
static void turn_on_mmu(uint32_t processor) {
  enum { FIRST_RAM = 0x400, DEVICE = 0xC16, SHARED_MEMORY = 0x11C0E };
  static _Alignas(16384) uint32_t sections[4096];
  for (uint32_t index = 0; processor == 0 && index < 4096; ++index)
    sections[index] = index << 20 | (index < FIRST_RAM ? DEVICE : SHARED_MEMORY);
  __asm__ volatile("dsb" : : : "memory");
  SET_REGISTER("c2, c0, 0", sections);
  SET_REGISTER("c3, c0, 0", 1); /* Domain 0 goes by the table. */
  uint32_t control;
  __asm__ volatile("mrc p15, 0, %0, c1, c0, 0" : "=r"(control));
  SET_REGISTER("c1, c0, 0", control | 0x1005); /* The MMU, and both caches. */
}

static void power_on(uint32_t processor) {
  register uint32_t r0 __asm__("r0") = 0x84000003; /* PSCI's CPU_ON. */
  register uint32_t r1 __asm__("r1") = processor;
  register void (*r2)(void) __asm__("r2") = reset;
  __asm__ volatile(".arch_extension virt\n hvc 0"
                   : "+r"(r0), "+r"(r1), "+r"(r2)
                   :
                   : "r3", "memory");
}

__attribute__((used)) static void start_processor(uint32_t processor) {
  if (processor == 0) board_load_static_data();
  SET_REGISTER("c12, c0, 0", reset); /* The vectors. */
  turn_on_mmu(processor);
  DISTRIBUTOR(CONTROL) = 1;
  DISTRIBUTOR(SET_ENABLED) = 1U << WAKE_INTERRUPT | 1U << SLEEP_INTERRUPT | 1U << ALARM_INTERRUPT;
  INTERFACE(PRIORITY_MASK) = 0xFF;
  INTERFACE(CONTROL) = 1;
  __asm__ volatile("cpsie i");
  if (processor != 0) {
    rondo_error error;
    rondo_bare_become_core(&error);
    board_print(error.message);
    board_exit(1);
  }
  for (uint32_t other = 1; other < BOARD_PROCESSORS; ++other) power_on(other);
  board_exit(main());
}
