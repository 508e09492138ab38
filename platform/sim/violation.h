// How the checks fail a run.
#pragma once

#include <cinttypes>

#include "platform.h"

namespace rondo::sim {

// Fails the run with `error`, whose message goes on from "task 3 (kernel 'name') ".
inline void blame(const platform::ModelledRun& run, rondo_task_id task, const char* kernel,
                  rondo_error& error) {
  prefix(&error, error.status, "task %" PRIu64 " (kernel '%.100s') ", task, kernel);
  error.task = task;
  run.fail(run.context, error);
}

inline void blame_lack_of_memory(const platform::ModelledRun& run, rondo_task_id task,
                                 const char* kernel) {
  rondo_error error;
  fail(&error, RONDO_OUT_OF_MEMORY, "could not be checked: out of memory");
  blame(run, task, kernel, error);
}

}  // namespace rondo::sim
