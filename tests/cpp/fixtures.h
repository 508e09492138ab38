#pragma once

#include <rondo/rondo.hpp>
#include <thread>

#include "support/catch.h"

using namespace rondo;
using namespace std::chrono_literals;
using Ints = std::vector<int32_t>;
using Extents = std::vector<int64_t>;

inline Worker chip(uint32_t cores = 2, uint32_t cubes = 0) {
  return Worker({.core_count = cores, .cube_count = cubes, .flags = RONDO_WORKER_NO_INLINE});
}

// Gives the run's one tensor, if it has one, to a single task.
template <class Function>
Program one_task(Function function, const KernelOptions& options = {}) {
  Program program;
  const Kernel only = program.kernel("only", std::move(function), options);
  program.orchestration([=](Orch& orch, const Args& args) {
    args.tensor_count() == 0 ? orch.submit(only) : orch.submit(only, {inout(args.tensor(0))});
  });
  return program;
}

inline void increment(Call& call) {
  for (int32_t& value : call.tensor(0).elements<int32_t>()) ++value;
}

inline void until_cancelled(Call& call) {
  while (!call.cancelled()) std::this_thread::sleep_for(100us);
}

inline Error error_of(const std::function<void()>& body) {
  try {
    body();
  } catch (const Error& error) {
    return error;
  }
  return {RONDO_OK, "nothing was thrown"};
}

inline void check_throws(rondo_status status, const std::string& text,
                         const std::function<void()>& body) {
  const Error error = error_of(body);
  CHECK_THAT(error.what(), contains(text));
  CHECK(error.status() == status);
}
