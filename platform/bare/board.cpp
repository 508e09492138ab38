// The process and its threads, on a machine that has neither: each processor counts as a thread.
#include "bare/board.h"

#include <algorithm>

#include "base/checked.h"

namespace rondo::platform {

Status check_board(rondo_error* error) {
  const rondo_board& board = rondo_bare_board;
  const char* missing = nullptr;
  if (board.processor == nullptr && board.processor_count > 1) missing = "processor";
  if (board.wake == nullptr) missing = "wake";
  if (board.wait == nullptr) missing = "wait";
  if (board.now_ns == nullptr) missing = "now_ns";
  if (missing != nullptr)
    return fail(error, RONDO_INVALID_ARGUMENT, "rondo_bare_board.%s is null", missing);
  if (board.processor_count <= RONDO_MAX_PROCESSORS) return RONDO_OK;
  return fail(error, RONDO_INVALID_ARGUMENT,
              "rondo_bare_board.processor_count %u is above the maximum of %u",
              board.processor_count, RONDO_MAX_PROCESSORS);
}

const char* name() { return "bare"; }

rondo_runtime_env default_ring_sizes() {
  return {{4, 4, 4, 4}, {1024, 1024, 1024, 1024}, {8, 8, 8, 8}};
}

const char* environment(const char* /*variable*/) { return nullptr; }
uint64_t now_ns() { return rondo_bare_board.now_ns(); }
uint32_t process_epoch() { return 0; }
void expect_dense_use(void* /*memory*/, size_t /*bytes*/) {}
void expect_sparse_use(void* /*memory*/, size_t /*bytes*/) {}

uintptr_t thread_id() {
  return 1 + (rondo_bare_board.processor != nullptr ? rondo_bare_board.processor() : 0);
}

// No wake-up is lost: the board remembers one that comes between the load and the wait.
void sleep_on(std::atomic<uint32_t>& word, uint32_t expected, uint64_t timeout_ns) {
  const uint64_t deadline_ns =
      timeout_ns == kForever ? kForever : saturating_add(now_ns(), timeout_ns);
  if (word.load() == expected) rondo_bare_board.wait(deadline_ns);
}

void wake_all(std::atomic<uint32_t>& /*word*/) { rondo_bare_board.wake(); }
void wake_any(std::atomic<uint32_t>& word) { wake_all(word); }

// Each processor keeps the floating-point mode that the firmware gave it.
Caller describe_caller() { return {}; }

}  // namespace rondo::platform
