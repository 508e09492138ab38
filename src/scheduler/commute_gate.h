// Keeps tasks whose RONDO_COMMUTE views overlap from running at the same time.
//
// No edges join such tasks. Instead each passes this gate, where it takes all of its commuting
// views at once, under one lock, so no two tasks ever hold half each. If another task holds a byte
// of them it waits with that task, on no core, and tries again when that one ends.
//
// A task of one block passes when a core takes it up, so there are about as many holders to compare
// with as cores, however many tasks are ready. Any other task passes when it becomes ready.
//
// Waiters for the same view form a queue, most urgent first. While that view is held the queue
// moves as a whole, so a thousand tasks on one view do not each try a thousand times.
#pragma once

#include <rondo/tensor.h>

#include "base/mutex.h"

namespace rondo {

struct TaskPlan;

// A commuting task's place at the gate, whose lock guards it.
struct GateEntry {
  // A list of queues, each of which goes by its first entry.
  struct Queues {
    GateEntry* first;
    GateEntry* last;
  };

  TaskPlan* plan;

  // While it holds its views:
  GateEntry** link;  // What points to it among the holders; else null.
  GateEntry* next_holder;
  GateEntry* next_woken;
  Queues waiting;

  // While it waits:
  const rondo_tensor* wanted;
  GateEntry* next_queue;
  GateEntry* behind[2];  // A queue is a skew heap, since two of those are quick to join.
};

class CommuteGate {
 public:
  // True if the task has its views, perhaps from before. If not, a later leave() returns it.
  [[nodiscard]] bool pass(GateEntry& entry);
  // For a task that has ended. Returns those that have their views now, by `next_woken`.
  GateEntry* leave(GateEntry& entry);

 private:
  [[nodiscard]] GateEntry* holder_of(const rondo_tensor& view) const;
  bool hold_or_wait(GateEntry& entry);

  Mutex mutex_;
  GateEntry* holders_ = nullptr;
};

}  // namespace rondo
