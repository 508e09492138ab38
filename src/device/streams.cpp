#include "device/streams.h"

#include "base/assert.h"
#include "base/tuning.h"

namespace rondo {

using platform::kStreamsADevice;

bool Streams::create(const Allocator& allocator, platform::Devices& port, uint32_t device_count) {
  port_ = &port;
  const uint64_t count = uint64_t{device_count} * kStreamsADevice;
  return streams_.create(allocator, count) && awaited_.create(allocator, count * count);
}

uint32_t Streams::choose_compute_stream(uint32_t device, const Issue& issue) const {
  const uint32_t first = device * kStreamsADevice;
  uint32_t best = first;
  for (uint32_t index = first; index < first + platform::kComputeStreams; ++index) {
    const Stream& stream = streams_[index];
    if (issue.awaited[index] == stream.issued && stream.issued != stream.finished) return index;
    if (stream.backlog_ns < streams_[best].backlog_ns) best = index;
  }
  return best;
}

bool Streams::has_room(uint32_t stream) const {
  // Two for timing, and one that another stream or collect() may want after them.
  constexpr uint64_t kMarksATask = 3;
  if (streams_[stream].marks_placed - streams_[stream].marks_reached + kMarksATask >
      platform::kMarksAStream)
    return false;
  // The compute streams share the device's processors. Each copy stream has an engine to itself.
  const uint32_t place = stream % kStreamsADevice;
  const std::span sharing = place < platform::kComputeStreams
                                ? std::span(&streams_[stream - place], platform::kComputeStreams)
                                : std::span(&streams_[stream], 1);
  uint64_t backlog_ns = 0;
  for (const Stream& one : sharing) backlog_ns += one.backlog_ns;
  // An idle stream always takes one task, so that long tasks still run side by side.
  return backlog_ns < tuning::kDeviceBacklogNs || streams_[stream].backlog_ns == 0;
}

Status Streams::place_mark(uint32_t index, bool is_timed, rondo_error* error) {
  Stream& stream = streams_[index];
  RONDO_ASSERT(stream.marks_placed - stream.marks_reached < platform::kMarksAStream);
  const Status status =
      platform::place_mark(*port_, name_of(index, stream.marks_placed), is_timed, error);
  if (status != RONDO_OK) platform::abandon_stream(*port_, index);
  stream.mark(stream.marks_placed++) = {stream.marked = stream.issued, is_timed,
                                        status != RONDO_OK};
  return status;
}

Status Streams::await(uint32_t index, uint32_t other, uint64_t position, rondo_error* error) {
  Stream& source = streams_[other];
  uint64_t& awaited = awaited_[index * streams_.size() + other];
  if (position <= source.finished || position <= awaited) return RONDO_OK;
  if (position > source.marked) RONDO_TRY(place_mark(other, false, error));
  // The earliest that will do. It is mostly among the last few.
  uint64_t number = source.marks_placed - 1;
  while (number != source.marks_reached && source.mark(number - 1).position >= position) --number;
  if (!source.mark(number).is_void)
    RONDO_TRY(platform::await_mark(*port_, index, name_of(other, number), error));
  awaited = source.mark(number).position;
  return RONDO_OK;
}

Status Streams::begin(TaskPlan& plan, bool is_timed, rondo_error* error) {
  const Issue& issue = *plan.issue;
  for (uint32_t other = 0; other < streams_.size(); ++other) {
    if (other != issue.stream) RONDO_TRY(await(issue.stream, other, issue.awaited[other], error));
  }
  return is_timed ? place_mark(issue.stream, true, error) : RONDO_OK;
}

Status Streams::end(TaskPlan& plan, bool is_timed, rondo_error* error) {
  Issue& issue = *plan.issue;
  Stream& stream = streams_[issue.stream];
  issue.position = ++stream.issued;
  issue.is_timed = is_timed;
  stream.backlog_ns += issue.expected_ns;
  plan.next_gang = nullptr;
  (stream.oldest == nullptr ? stream.oldest : stream.newest->next_gang) = &plan;
  stream.newest = &plan;
  const bool is_due = is_timed || issue.expected_ns >= tuning::kDeviceTaskWorthAMarkNs ||
                      stream.issued - stream.marked >= tuning::kDeviceTasksAMark;
  return is_due ? place_mark(issue.stream, is_timed, error) : RONDO_OK;
}

void Streams::collect(FunctionRef<void(TaskPlan&, Times)> finished,
                      FunctionRef<void(rondo_error&)> failed) {
  rondo_error error;
  for (uint32_t index = 0; index < streams_.size(); ++index) {
    Stream& stream = streams_[index];
    if (stream.marked != stream.issued && place_mark(index, false, &error) != RONDO_OK)
      failed(error);
    for (; stream.marks_reached != stream.marks_placed; ++stream.marks_reached) {
      const PlacedMark& mark = stream.mark(stream.marks_reached);
      const platform::Mark name = name_of(index, stream.marks_reached);
      const Status status = mark.is_void ? RONDO_OK : platform::query_mark(*port_, name, &error);
      if (status == RONDO_PENDING) break;
      if (status != RONDO_OK) failed(error);
      Times times;
      if (mark.is_timed && !mark.is_void && status == RONDO_OK) {
        times.begin_ns = stream.last_time_ns;
        times.end_ns = stream.last_time_ns = platform::mark_time_ns(*port_, name);
      }
      for (; stream.finished != mark.position; ++stream.finished) {
        TaskPlan& plan = *std::exchange(stream.oldest, stream.oldest->next_gang);
        stream.backlog_ns -= plan.issue->expected_ns;
        finished(plan, plan.issue->is_timed ? times : Times{});
      }
    }
  }
}

void Streams::for_each_unfinished(FunctionRef<void(const TaskPlan&)> visit) const {
  for (const Stream& stream : streams_) {
    for (const TaskPlan* plan = stream.oldest; plan != nullptr; plan = plan->next_gang)
      visit(*plan);
  }
}

}  // namespace rondo
