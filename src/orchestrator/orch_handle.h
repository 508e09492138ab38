// What a rondo_orch is: the Orchestrator of a run, or the handle that a kernel has asked for.
#pragma once

#include <rondo/orch.h>

#include "base/status.h"

namespace rondo {

class Orchestrator;

// The C surface gives the meanings, and Orchestrator those of enter() and refuse().
class KernelOrch {
 public:
  virtual Status submit(const rondo_task* task, rondo_task_id* out_id) = 0;
  virtual Status submit_group(const rondo_task* const* members, uint32_t count, uint32_t flags,
                              rondo_task_id* out_id) = 0;
  virtual Status scope_begin(uint32_t flags) = 0;
  virtual Status scope_end() = 0;
  virtual Status alloc(uint32_t dtype, uint32_t ndim, const int64_t* shape, rondo_tensor* out) = 0;
  virtual Status release(const rondo_tensor* tensor) = 0;
  virtual Status wait(const rondo_tensor* tensor, uint32_t access) = 0;
  virtual void fail(int32_t code, const char* message) = 0;
  virtual Status enter() = 0;
  virtual Status refuse(rondo_error& error, const char* call) = 0;

 protected:
  ~KernelOrch() = default;
};

// It is no base class with a table, so that an Orchestrator's calls stay direct.
struct OrchHandle {
  KernelOrch* of_kernel;  // Null in an Orchestrator.
  Orchestrator* of_run;
};

}  // namespace rondo
