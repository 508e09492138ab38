// Checking a child's task at submit, and carrying its config through the engine.
//
// Slots and recordings keep a task's scalars but know nothing of configs, so the config travels
// after the scalars, and a last word says how many of them are the user's.
#pragma once

#include "hierarchical/matching.h"
#include "hierarchical/words.h"
#include "scheduler/task_plan.h"

namespace rondo {

class ChildTaskChecker {
 public:
  [[nodiscard]] bool create(const Allocator& allocator, uint32_t child_count);

  // See Children::admit(). `run_token` is the only token that a config may name.
  Status admit(std::span<rondo_task> members, const rondo_cancel_token* run_token,
               rondo_error* error);
  [[nodiscard]] uint64_t* scalar_room(uint32_t member) const { return rooms_[member].scalars; }

 private:
  struct Room {
    uint32_t pinned_child;
    uint64_t scalars[RONDO_MAX_SCALARS + kMaxConfigWords + 1];
  };

  Status place(rondo_task& task, Room& room, rondo_error* error) const;

  Array<Room> rooms_;  // By member.
  Matching matching_;
};

// Splits the scalars of an admitted task. False if it has no config.
bool unpack_child_task(const Member& member, rondo_args& args, rondo_call_config& config);

// Refuses text that a message has no room for.
Status check_text_length(const char* text, const char* what, rondo_error* error);

}  // namespace rondo
