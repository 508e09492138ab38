// Random programs as data, so that one can be run both serially and on a worker.
#pragma once

#include <rondo/rondo.h>

#include <array>
#include <vector>

namespace harness {

// A program's buffers are numbered: its arguments, one that it captures, then its heap blocks.
constexpr int kArgumentCount = 3;
constexpr int kCapturedBuffer = kArgumentCount;
constexpr int kFirstHeapBuffer = kCapturedBuffer + 1;

struct Operand {
  int buffer = 0;
  int64_t offset = 0;  // Of element 0 in the buffer, in bytes.
  int64_t low = 0;     // The view lies within bytes [low, high) of the buffer.
  int64_t high = 0;
  rondo_tensor geometry{};
  uint32_t access = RONDO_IN;
  bool touched = true;  // A task may declare more than it uses.
};

enum class Deferral { kNone, kCompletedEarly, kWorkedOutside, kPolled, kNested };

// One kernel: it hashes what it reads, and fills what it writes from the hash.
struct Job {
  std::vector<Operand> operands;
  std::vector<rondo_task_id> after;
  std::vector<uint32_t> targets;
  uint32_t blocks = 1;
  uint32_t working_block = 0;  // The others only count themselves.
  int32_t priority = 0;
  Deferral deferral = Deferral::kNone;
};

struct Step {
  enum Kind { kTask, kGroup, kBeginScope, kEndScope, kAlloc, kRelease, kWait };

  Kind kind = kTask;
  uint32_t flags = 0;
  size_t first_job = 0;  // For kWait, a job that the orchestration does itself.
  size_t job_count = 0;
  int64_t bytes = 0;  // For kAlloc, which makes the next buffer.
  int buffer = 0;     // For kRelease.
};

struct Program {
  int64_t buffer_bytes = 0;  // Of each argument, and of the captured buffer.
  std::vector<Step> steps;
  std::vector<Job> jobs;
  uint64_t task_count = 0;
  bool waits = false;
  std::array<uint64_t, RONDO_RING_COUNT> heap_needed{};  // The most that open scopes hold.
};

struct ProgramShape {
  int step_count;
  int64_t buffer_bytes;
  uint32_t cores;
  uint32_t cubes;
  int repeat_percent;  // How often an operand is a view that was used before.
  int gang_permille;   // Gangs, and work done outside, are slow when threads outnumber processors.
  bool waits;
  int loop_percent = 0;  // How often a step is a whole loop, which now and then deviates.
  // How often an operand commutes or reduces, a block is released early, or a job is left to
  // nested tasks or to polling.
  int access_percent = 0;
};

Program generate_program(uint64_t seed, const ProgramShape& shape);

}  // namespace harness
