// All that onboard's cores need of a system, in standard C++ alone.
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "onboard/affinity.h"
#include "onboard/spawn.h"
#include "onboard/topology.h"

namespace rondo::platform {
namespace {

std::mutex sleep_mutex;
std::condition_variable wakeup;

uintptr_t number_of(std::thread::id id) { return std::hash<std::thread::id>()(id) | 1; }

}  // namespace

// ---- platform.h ----

const char* name() { return "standard"; }
const char* environment(const char* variable) { return std::getenv(variable); }

Allocator system_allocator() {
  const auto allocate = [](void* /*context*/, size_t bytes, size_t alignment) {
    return std::aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment);
  };
  return Allocator({allocate, [](void*, void* memory, size_t) { std::free(memory); }, nullptr});
}

Allocator page_allocator() { return system_allocator(); }
void expect_dense_use(void* /*memory*/, size_t /*bytes*/) {}
void expect_sparse_use(void* /*memory*/, size_t /*bytes*/) {}

uint64_t now_ns() {
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  return static_cast<uint64_t>(now.count());
}

uintptr_t thread_id() { return number_of(std::this_thread::get_id()); }

void sleep_on(std::atomic<uint32_t>& word, uint32_t expected, uint64_t timeout_ns) {
  std::unique_lock lock(sleep_mutex);
  const std::chrono::nanoseconds patience(std::min<uint64_t>(timeout_ns, uint64_t{1} << 50));
  if (word.load() == expected) wakeup.wait_for(lock, patience);
}

void wake_all(std::atomic<uint32_t>& /*word*/) {
  const std::lock_guard lock(sleep_mutex);
  wakeup.notify_all();
}

void wake_any(std::atomic<uint32_t>& word) { wake_all(word); }

// It knows of neither forks nor signals.
uint32_t process_epoch() { return 0; }
bool count_forks() { return true; }
Caller describe_caller() { return {float_mode(), 0}; }
uint64_t block_own_signals() { return 0; }
void set_blocked_signals(uint64_t /*mask*/) {}

// ---- onboard/spawn.h ----

int spawn(SystemThread& thread, void* (*body)(void*), void* context, uint64_t /*stack_bytes*/) try {
  auto* started = new std::thread(body, context);
  thread = {number_of(started->get_id()), reinterpret_cast<uintptr_t>(started)};
  return 0;
} catch (const std::exception&) {
  return EAGAIN;
}

void join(const SystemThread& thread) {
  const std::unique_ptr<std::thread> started(reinterpret_cast<std::thread*>(thread.handle));
  started->join();
}

void name_this_thread(const char* /*name*/) {}

// ---- onboard/affinity.h and onboard/topology.h ----

ProcessorMask allowed_processors() { return {}; }
ProcessorMask move_thread(const ProcessorMask& /*mask*/) { return {}; }
uint32_t cgroup_processor_limit(const char* /*root*/) { return UINT32_MAX; }

Status mask_of_given(std::span<const uint32_t> /*processors*/, ProcessorMask& /*out*/,
                     rondo_error* error) {
  return fail(error, RONDO_UNSUPPORTED, "this port cannot choose processors");
}

bool list_processors(const ProcessorMask& /*allowed*/, Vector<Processor>& out) {
  for (uint32_t id = 0; id < std::max(std::thread::hardware_concurrency(), 1U); ++id) {
    if (!out.push({id, 0, false})) return false;
  }
  return true;
}

}  // namespace rondo::platform
