// What the callables of tests/hierarchy/child_plugin.cpp can be asked, in their first scalar.
#pragma once

#include <cstdint>

namespace harness {

enum ChildRequest : uint64_t {
  kDoNothing,
  kHashAndFill,    // The job in s1, on the first s2 tensors; the last tensor gets its hash.
  kIdentify,       // Fills t0 with a ChildFacts.
  kAdd,            // t0 += s1, in each element.
  kWriteThenRead,  // Two tasks: t0 = s1, slowly; then t2 = t1.
  kFail,           // With code s1, and s2 bytes of text.
  kRaise,          // The signal s1.
  kExit,           // With status s1.
  kAwaitCancel,    // Sets any t0 to 1 first.
  kHang,           // Sets any t0 to its process id first.
  kAllocate,       // s1 bytes of the ring heap.
  kMeet,           // Counts itself in t0, and waits for the rest of its group.
  kOverwriteMailboxes,
  kSetOwn,      // t0[s1 + rank] = s2, slowly.
  kAddToInput,  // As kAdd, in a task that declares t0 as written whatever the run was told.
  kFailOrHang,  // Member 1 sets t0 and hangs. Member 0 then dies if s1 is kExit, or else fails.
  kSleep,       // Sets t0 to 1, and sleeps for s1 milliseconds whatever happens.
  kDivide,      // t0 = the bits of 1.0 / s1.
};

// How long the plugin takes to load under RONDO_TEST_SLOW_LOAD.
constexpr uint32_t kSlowLoadMs = 3000;

struct ChildFacts {
  int64_t pid;
  int64_t parent_pid;
  int64_t rank;
  int64_t member_count;
  int64_t run_scalar;         // The first, or -1.
  int64_t omp_threads;        // OMP_NUM_THREADS, or -1.
  int64_t blas_threads;       // OPENBLAS_NUM_THREADS, or -1.
  int64_t processors;         // Its affinity, as bits.
  int64_t orchestrations;     // In this process so far.
  int64_t build;              // RONDO_TEST_BUILD.
  int64_t passes_on_signals;  // To the programs that it starts.
};

}  // namespace harness
