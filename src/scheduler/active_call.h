// A kernel call in progress: the public struct, and behind it what the kernel's own calls need.
#pragma once

#include "platform.h"
#include "scheduler/task_plan.h"

namespace rondo {

struct ActiveCall {
  rondo_kernel_call call{};
  const Kernel* kernel = nullptr;
  TaskPlan* plan = nullptr;
  TaskIndex task = kNoTask;
  bool deferred = false;
  bool slot_is_blank = false;  // It runs inline, and its slot is filled in only if it defers.
  Status refusal = RONDO_OK;
  char message[sizeof(rondo_error::message)] = {};
  platform::Thrown thrown;

  static ActiveCall& of(const rondo_kernel_call* call) {
    return *reinterpret_cast<ActiveCall*>(const_cast<rondo_kernel_call*>(call));
  }

  void set_message(const char* text);

  // Turns a kernel's non-zero result into an error, and clears what it left here.
  [[gnu::cold]] void explain_failure(int32_t code, rondo_error& error);
};

// For a kernel of the runtime's own to return: fails the run with `status`, not
// RONDO_KERNEL_FAILED.
int32_t refuse_call(const rondo_kernel_call* call, Status status, const char* message);

}  // namespace rondo
