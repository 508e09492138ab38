#include "scheduler/active_call.h"

#include <cinttypes>
#include <utility>

namespace rondo {

void ActiveCall::set_message(const char* text) {
  size_t length = 0;
  for (; text != nullptr && text[length] != '\0' && length + 1 < sizeof message; ++length)
    message[length] = text[length];
  message[length] = '\0';
}

void ActiveCall::hold_open() {
  // Relaxed: whatever hands the hold to another thread publishes these.
  if (plan != nullptr || deferred) {
    task->holds.fetch_add(1, std::memory_order_relaxed);
  } else {
    task->holds.store(2, std::memory_order_relaxed);
  }
  if (slot_is_blank && !deferred) {
    task->set = set;
    launch_of(*task).kernel = kernel;
    launch_of(*task).id = call.task;
    launch_of(*task).plan = nullptr;
  }
  deferred = true;
}

void ActiveCall::fail_run(int32_t code) {
  rondo_error error;
  const bool has_thrown = !kIsMinimal && std::exchange(thrown.happened, false);
  if (has_thrown) {
    fail(&error, RONDO_KERNEL_FAILED, "threw an exception: %s", thrown.text);
  } else if (refusal != RONDO_OK) {
    fail(&error, refusal, "was refused: %s", message);
    code = 0;
  } else {
    fail(&error, RONDO_KERNEL_FAILED, "failed with code %d%s%s", code,
         message[0] == '\0' ? "" : ": ", message);
  }
  if (call.block_count > 1) prefix(&error, error.status, "block %u ", call.block_index);
  prefix(&error, error.status, "%stask %" PRIu64 " (kernel '%.100s') ",
         set->nested != nullptr ? "a task nested in " : "", call.task, kernel->name);
  error.task = call.task;
  error.user_code = code;
  refusal = RONDO_OK;
  run().fail(error);
  if (deferred) doubt_deferral(has_thrown);
}

int32_t refuse_call(const rondo_kernel_call* call, Status status, const char* message) {
  ActiveCall& active = ActiveCall::of(call);
  active.refusal = status;
  active.set_message(message);
  return -1;
}

}  // namespace rondo
