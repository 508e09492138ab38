// The linker sends the port's calls on threads, clocks and futexes here.
#include "machine.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include <algorithm>
#include <bit>
#include <cstdarg>
#include <cstdlib>
#include <memory>
#include <set>
#include <unordered_map>
#include <utility>

namespace machine {
namespace {

// They set only how the threads interleave. No figure is a time.
constexpr uint64_t kAccessNs = 1, kMissNs = 100, kClockNs = 25, kWakeUpNs = 3000;
constexpr uint64_t kLongestLeadNs = 100;
constexpr uint64_t kNever = UINT64_MAX;
constexpr size_t kStackBytes = 256 << 10;

struct Thread {
  ucontext_t context;
  std::unique_ptr<char[]> stack;
  void* (*body)(void*) = nullptr;  // Null while it is free.
  void* argument = nullptr;
  uint64_t now_ns = 1;
  uint64_t due_ns = 0;
  const void* sleeps_on = nullptr;
  Counts counts;
};

struct LineState {
  uint64_t holders = 0;  // A bit for each processor.
  uint64_t writers = 0;
  uint64_t write_misses = 0;
};

Thread threads[kProcessorCount];
uint32_t current = 0;
std::set<std::pair<uint64_t, uint32_t>> agenda;  // When each of the other threads is due.
std::unordered_map<uintptr_t, LineState> lines;

void plan(uint32_t thread, uint64_t due_ns) {
  agenda.emplace(threads[thread].due_ns = due_ns, thread);
}

void run_next() {
  const auto [due_ns, next] = *agenda.begin();
  if (due_ns == kNever) std::abort();  // Every thread sleeps for ever.
  agenda.erase(agenda.begin());
  threads[next].now_ns = due_ns;
  threads[next].sleeps_on = nullptr;
  const uint32_t previous = std::exchange(current, next);
  if (previous != next) swapcontext(&threads[previous].context, &threads[next].context);
}

void run_thread() {
  Thread& self = threads[current];
  self.body(self.argument);
  self.body = nullptr;
  run_next();
}

void sleep_on(const void* word, const timespec* timeout) {
  Thread& self = threads[current];
  self.sleeps_on = word;
  plan(current, timeout == nullptr
                    ? kNever
                    : self.now_ns + timeout->tv_sec * 1'000'000'000 + timeout->tv_nsec);
  run_next();
}

void wake_all(const void* word) {
  Thread& self = threads[current];
  self.now_ns += kWakeUpNs;
  ++self.counts.wake_ups;
  for (uint32_t index = 0; index < kProcessorCount; ++index) {
    if (threads[index].sleeps_on != word) continue;
    threads[index].sleeps_on = nullptr;
    agenda.erase({threads[index].due_ns, index});
    plan(index, self.now_ns + kWakeUpNs);
  }
}

}  // namespace

void take_turn() {
  const uint64_t now_ns = threads[current].now_ns;
  if (agenda.empty() || now_ns - std::min(now_ns, agenda.begin()->first) <= kLongestLeadNs) return;
  plan(current, now_ns);
  run_next();
}

void pass_time(uint64_t ns) {
  threads[current].now_ns += ns;
  take_turn();
}

void access(const volatile void* address, bool is_write) {
  Thread& self = threads[current];
  LineState& line = lines[reinterpret_cast<uintptr_t>(address) / 64];
  const uint64_t own = uint64_t{1} << current;
  const bool misses = line.holders != 0 && (is_write ? line.holders != own : !(line.holders & own));
  line.holders = is_write ? own : line.holders | own;
  line.writers |= is_write ? own : 0;
  line.write_misses += static_cast<uint64_t>(is_write && misses);
  ++self.counts.accesses;
  self.counts.misses += static_cast<uint64_t>(misses);
  self.now_ns += misses ? kMissNs : kAccessNs;
}

Counts main_thread_counts() { return threads[0].counts; }

Line busiest_line() {
  Line busiest;
  for (const auto& [number, line] : lines) {
    if (line.write_misses > busiest.write_misses)
      busiest = {number * 64, line.write_misses,
                 static_cast<uint32_t>(std::popcount(line.writers))};
  }
  return busiest;
}

void forget_writes() {
  for (auto& [number, line] : lines) line.writers = line.write_misses = 0;
}

extern "C" {

int __wrap_pthread_create(pthread_t* handle, const pthread_attr_t* /*attributes*/,
                          void* (*body)(void*), void* argument) {
  uint32_t index = 1;
  while (index < kProcessorCount && threads[index].body != nullptr) ++index;
  if (index == kProcessorCount) return EAGAIN;
  Thread& made = threads[index];
  made.body = body;
  made.argument = argument;
  made.stack = std::make_unique_for_overwrite<char[]>(kStackBytes);
  getcontext(&made.context);
  made.context.uc_stack = {made.stack.get(), 0, kStackBytes};
  makecontext(&made.context, run_thread, 0);
  plan(index, threads[current].now_ns);
  *handle = index;
  return 0;
}

int __wrap_pthread_join(pthread_t handle, void** /*result*/) {
  while (threads[handle].body != nullptr) pass_time(kWakeUpNs);
  return 0;
}

int __wrap_sched_getaffinity(pid_t /*thread*/, size_t bytes, cpu_set_t* set) {
  CPU_ZERO_S(bytes, set);
  for (uint32_t processor = 0; processor < kProcessorCount; ++processor) CPU_SET(processor, set);
  return 0;
}

int __wrap_clock_gettime(clockid_t /*clock*/, timespec* time) {
  pass_time(kClockNs);
  time->tv_sec = static_cast<time_t>(threads[current].now_ns / 1'000'000'000);
  time->tv_nsec = static_cast<long>(threads[current].now_ns % 1'000'000'000);
  return 0;
}

long __real_syscall(long number, ...);

long __wrap_syscall(long number, ...) {
  long words[6];
  va_list list;
  va_start(list, number);
  for (long& word : words) word = va_arg(list, long);
  va_end(list);
  if (number != SYS_futex)
    return __real_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
  const auto* word = reinterpret_cast<const uint32_t*>(words[0]);
  if (static_cast<int>(words[1]) == FUTEX_WAKE_PRIVATE) {
    wake_all(word);
  } else if (*word == static_cast<uint32_t>(words[2])) {
    sleep_on(word, reinterpret_cast<const timespec*>(words[3]));
  }
  return 0;
}

}  // extern "C"

}  // namespace machine
