// A task that a kernel has submitted.
//
// It is a TaskSet of one, so that deferral, polling and gangs serve it as they do any other task.
// Its edges are not in its slot, though: they are bits in masks over its domain's small window.
#pragma once

#include "nested/nested_memory.h"
#include "orchestrator/submission.h"
#include "scheduler/task_set.h"
#include "tensor/overlap.h"

namespace rondo {

class NestedDomain;

// A bit for each place in a domain's window.
using WindowMask = size_t;
constexpr uint32_t kNestedWindow = 8 * sizeof(WindowMask);

template <class Visit>
void for_each_place(WindowMask mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<uint32_t>(std::countr_zero(mask)));
}

// The addresses from a view's first byte to its last.
struct Reach {
  uint64_t begin = UINT64_MAX;
  uint64_t end = 0;

  static Reach of(const rondo_tensor& view);

  [[nodiscard]] bool meets(Reach other) const { return begin < other.end && other.begin < end; }
  void add(Reach other) { *this = {std::min(begin, other.begin), std::max(end, other.end)}; }
};

struct NestedUse {
  Reach reach;
  const rondo_tensor* view;
  uint32_t access;

  // Whether they share a byte. It is quick where their reaches are apart.
  [[nodiscard]] bool overlaps(const NestedUse& other) const {
    return reach.meets(other.reach) &&
           rondo::overlaps(footprint_of(*view), footprint_of(*other.view));
  }
};

struct NestedTask {
  TaskSet set;
  TaskSlotState state;
  TaskLaunch launch;  // Its id is that of the orchestration's task that it descends from.

  NestedDomain* domain;
  uint32_t depth;  // 1 for the child of an orchestration's task.
  uint32_t place;
  int32_t priority;  // With those of its ancestors added.
  uint32_t storage_bytes;
  void* storage;  // Of its arguments, uses and plan.
  std::span<NestedUse> uses;
  Reach reach;      // Of all its uses.
  uint64_t number;  // What `after` names it by, or 0.
  uint64_t manual_scope;

  // Under its domain's lock, until it is ready.
  WindowMask awaited;
  WindowMask excluded;  // The tasks that it commutes with, which must not run meanwhile.

  // Under the lock of its ReadyList.
  NestedTask* next;
  NestedTask* previous;
  uint32_t next_block;

  // Null if memory is out.
  static NestedTask* create(NestedMemory::Cache& cache, NestedWork& work);
  void destroy(NestedMemory::Cache& cache);

  // Null for a task of an orchestration.
  static NestedTask* of(TaskSet& tasks) {
    return tasks.nested != nullptr ? reinterpret_cast<NestedTask*>(&tasks) : nullptr;
  }

  // Copies all that the submission points to. False if memory is out.
  [[nodiscard]] bool keep(const Submission& submission, rondo_task_id id,
                          NestedMemory::Cache& cache);
  // The same for its views alone, for a task that has already run.
  [[nodiscard]] bool keep_uses(const rondo_args& args, NestedMemory::Cache& cache);

  [[nodiscard]] uint32_t block_count() const {
    return launch.plan != nullptr ? launch.plan->members[0].block_count : 1;
  }
  // Whether only some cores can run it.
  [[nodiscard]] bool is_placed() const {
    return launch.plan != nullptr &&
           (launch.kernel->core_kind != RONDO_CORE_ANY || !launch.plan->members[0].cubes.empty());
  }

 private:
  bool take_storage(size_t view_count, size_t other_bytes, NestedMemory::Cache& cache);
  const rondo_tensor* add_use(const rondo_arg& arg, rondo_tensor* copies);
};

static_assert(std::is_standard_layout_v<NestedTask>, "of() needs its set to come first");

}  // namespace rondo
