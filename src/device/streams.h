// What each stream has been given, and how far it has come. For one thread at a time.
//
// A mark costs about as much as a launch, so short tasks share them: one is placed when another
// stream must wait, when many tasks have gone by, or when somebody asks what has finished. A long
// task gets its own, so that nothing waits for more than it has to.
#pragma once

#include "base/array.h"
#include "base/function_ref.h"
#include "devices.h"
#include "scheduler/task_plan.h"

namespace rondo {

class Streams {
 public:
  // When work began and ended; zeros unless it was timed.
  struct Times {
    uint64_t begin_ns = 0;
    uint64_t end_ns = 0;
  };

  [[nodiscard]] bool create(const Allocator& allocator, platform::Devices& port,
                            uint32_t device_count);

  // One that lets the task follow a predecessor with no wait, or else the least busy.
  [[nodiscard]] uint32_t choose_compute_stream(uint32_t device, const Issue& issue) const;
  // False while the device is so far behind that more work should stay here.
  [[nodiscard]] bool has_room(uint32_t stream) const;

  // Around a task's work on `plan.issue->stream`. If begin() fails the task must enqueue none, but
  // end() follows all the same.
  Status begin(TaskPlan& plan, bool is_timed, rondo_error* error);
  Status end(TaskPlan& plan, bool is_timed, rondo_error* error);

  // Visits the tasks that have finished, or never will. `failed` comes before those of a failure.
  void collect(FunctionRef<void(TaskPlan&, Times)> finished,
               FunctionRef<void(rondo_error&)> failed);

  // Every unfinished task, oldest first within each stream.
  void for_each_unfinished(FunctionRef<void(const TaskPlan&)> visit) const;

 private:
  struct PlacedMark {
    uint64_t position;  // Of the last task before it.
    bool is_timed;
    bool is_void;  // It could not be placed, and the stream has been waited out instead.
  };

  struct Stream {
    uint64_t issued = 0;  // Positions count from 1.
    uint64_t marked = 0;
    uint64_t finished = 0;
    uint64_t marks_placed = 0;
    uint64_t marks_reached = 0;
    uint64_t backlog_ns = 0;
    uint64_t last_time_ns = 0;  // Of the latest timed mark reached.
    TaskPlan* oldest = nullptr;
    TaskPlan* newest = nullptr;
    PlacedMark marks[platform::kMarksAStream];

    PlacedMark& mark(uint64_t number) { return marks[number % platform::kMarksAStream]; }
  };

  Status place_mark(uint32_t index, bool is_timed, rondo_error* error);
  Status await(uint32_t index, uint32_t other, uint64_t position, rondo_error* error);
  static platform::Mark name_of(uint32_t stream, uint64_t number) {
    return {stream, static_cast<uint32_t>(number % platform::kMarksAStream)};
  }

  platform::Devices* port_ = nullptr;
  Array<Stream> streams_;
  Array<uint64_t>
      awaited_;  // For each pair of streams, how far the first has waited for the second.
};

}  // namespace rondo
