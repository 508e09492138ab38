// The streams of the modelled devices, in virtual time.
#include "onboard/guarded.h"
#include "sim/device_state.h"

namespace rondo::sim {
namespace {

// The functions up to the next note run on the player, under `stream_mutex`.

void plan_stream(Devices& devices, uint32_t index, Stream::Step step, uint64_t delay_ns) {
  Stream& stream = *devices.streams[index];
  stream.step = step;
  stream.is_planned = true;
  plan_actor(devices.chip, devices.chip.info.core_count + index,
             saturating_add(devices.chip.now_ns, delay_ns));
}

bool can_go_on(const Devices& devices, const Stream& stream) {
  if (stream.first == stream.queue.size()) return false;
  const Operation& next = stream.queue[stream.first];
  return next.kind != Operation::Kind::kWait ||
         devices.streams[next.number]->ended_count >= next.position;
}

void rouse_stream(Devices& devices, uint32_t index) {
  const Stream& stream = *devices.streams[index];
  if (!stream.is_planned && can_go_on(devices, stream))
    plan_stream(devices, index, Stream::Step::kLook, 0);
}

void end_operation(Stream& stream) {
  ++stream.ended_count;
  ++stream.first;
  if (2 * stream.first < stream.queue.size()) return;
  std::copy(stream.queue.begin() + stream.first, stream.queue.end(), stream.queue.begin());
  stream.queue.truncate(stream.queue.size() - std::exchange(stream.first, 0));
}

// Passes marks and waits, which take no time, and plans the next launch or copy. True if it has
// passed a mark.
bool look_at_stream(Devices& devices, uint32_t index) {
  Stream& stream = *devices.streams[index];
  bool has_passed_mark = false;
  for (; can_go_on(devices, stream); end_operation(stream)) {
    const Operation& next = stream.queue[stream.first];
    if (next.kind == Operation::Kind::kMark) {
      stream.marks[next.number].time_ns = devices.chip.now_ns;
      has_passed_mark = true;
    } else if (next.kind != Operation::Kind::kWait) {
      plan_stream(devices, index, Stream::Step::kBegin, devices.chip.adversary.hold_up_ns(index));
      break;
    }
  }
  return has_passed_mark;
}

void begin_copy(Devices& devices, uint32_t index, const Operation& copy) {
  Chip& chip = devices.chip;
  uint64_t bytes = 1;
  for (const int64_t extent : std::span(copy.to->shape, copy.to->ndim))
    bytes *= static_cast<uint64_t>(extent);
  const uint64_t cost_ns =
      saturating_add(chip.options.device_copy_ns,
                     saturating_multiply(bytes, 1000) / chip.options.device_bytes_per_us);
  // Without a seed it lands at its end, so that whatever does not wait for it reads poison.
  const bool is_early = chip.adversary.acts_late();
  if (is_early) copy_elements(*copy.to, *copy.from);
  plan_stream(devices, index, is_early ? Stream::Step::kEnd : Stream::Step::kCopyAndEnd, cost_ns);
}

// The rest take the lock themselves, if they need it.

int32_t call_checked(Devices& devices, const platform::DeviceCall& call) {
  Chip& chip = devices.chip;
  if (chip.options.check) {
    devices.surroundings.clear();
    for (const rondo_arg& arg : tensors_of(call.block.call->args))
      add_surroundings(devices, *arg.tensor, devices.surroundings);
    chip.access_check.before_call(AccessCheck::kOnDevice, call.block,
                                  devices.surroundings.stretches());
  }
  const int32_t code =
      platform::guarded(*call.thrown, [&] { return call.kernel(call.block.call); });
  if (chip.options.check) chip.access_check.after_call(call.block, code != 0);
  if (chip.options.check && code == 0)
    chip.access_check.end_block(AccessCheck::kOnDevice, call.block, platform::BlockEnd::kDone);
  return code;
}

// Returns how long the block keeps its stream.
uint64_t call_on_device(Devices& devices, const Operation& launch) {
  const Options& options = devices.chip.options;
  const platform::DeviceProgram& program = devices.program;
  const platform::DeviceCall call =
      program.prepare(program.context, launch.task, launch.number, nullptr);
  int32_t code = 0;
  uint64_t cost_ns = 0;
  if (call.kernel != nullptr) {
    if (!options.measured_costs)
      cost_ns = declared_cost_ns(options, call.block, *call.thrown, code);
    const uint64_t began_ns = options.measured_costs ? platform::now_ns() : 0;
    if (code == 0) code = call_checked(devices, call);
    if (options.measured_costs) cost_ns = platform::now_ns() - began_ns;
    if (call.runs_on_cores_too) cost_ns /= options.device_speedup;
    cost_ns = options.device_costs.find(call.block.kernel_name, cost_ns);
  }
  program.returned(program.context, code);
  return saturating_add(options.device_launch_ns, cost_ns);
}

void play_stream(Devices& devices, uint32_t index) {
  Stream& stream = *devices.streams[index];
  Operation current{};
  {
    const Lock lock(devices.stream_mutex);
    stream.is_planned = false;
    if (stream.step != Stream::Step::kLook) current = stream.queue[stream.first];
    if (current.kind == Operation::Kind::kCopy) devices.chip.access_check.note_unseen_writes();
    if (stream.step != Stream::Step::kBegin) {
      if (stream.step == Stream::Step::kCopyAndEnd) copy_elements(*current.to, *current.from);
      if (stream.step != Stream::Step::kLook) end_operation(stream);
      if (look_at_stream(devices, index)) devices.is_step_wanted.store(true);
      return;
    }
    if (current.kind == Operation::Kind::kCopy) return begin_copy(devices, index, current);
    stream.is_planned = true;  // So that nothing plans it during the call.
  }
  const uint64_t cost_ns = call_on_device(devices, current);
  const Lock lock(devices.stream_mutex);
  const bool was_abandoned = stream.step == Stream::Step::kLook;
  plan_stream(devices, index, was_abandoned ? Stream::Step::kLook : Stream::Step::kEnd, cost_ns);
}

// Under `stream_mutex`, on any thread.
Status give_to_stream(Devices& devices, uint32_t index, const Operation& operation,
                      rondo_error* error) {
  if (!devices.streams[index]->queue.push(operation))
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for a modelled stream");
  if (!ring_if_outside(devices.chip)) rouse_stream(devices, index);
  return RONDO_OK;
}

void plan_wanted_step(Devices& devices) {
  if (!devices.is_step_wanted.exchange(false) || std::exchange(devices.is_step_planned, true))
    return;
  Chip& chip = devices.chip;
  const auto actor = static_cast<uint32_t>(devices.streams.size());
  plan_actor(chip, chip.info.core_count + actor,
             saturating_add(chip.now_ns, chip.adversary.hold_up_ns(actor)));
}

}  // namespace

void play_devices(Devices& devices, uint32_t actor) {
  if (actor == devices.streams.size()) {
    devices.is_step_planned = false;
    devices.program.step(devices.program.context);
  } else {
    play_stream(devices, actor);
    rouse_devices(devices);
  }
}

void rouse_devices(Devices& devices) {
  plan_wanted_step(devices);
  const Lock lock(devices.stream_mutex);
  for (uint32_t index = 0; index < devices.streams.size(); ++index) rouse_stream(devices, index);
}

}  // namespace rondo::sim

namespace rondo::platform {

using sim::Operation;

void request_step(Devices& devices) {
  devices.is_step_wanted.store(true);
  if (!sim::ring_if_outside(devices.chip)) sim::plan_wanted_step(devices);
}

// A program has no stream of its own here, so there is nothing to follow.
Status follow_stream(Devices& /*devices*/, void* /*caller_stream*/, rondo_error* /*error*/) {
  return RONDO_OK;
}

Status launch_on_stream(Devices& devices, uint32_t stream, void* task, uint32_t block,
                        rondo_error* error) {
  const Lock lock(devices.stream_mutex);
  return sim::give_to_stream(
      devices, stream, {.kind = Operation::Kind::kLaunch, .number = block, .task = task}, error);
}

Status copy_on_stream(Devices& devices, uint32_t stream, const rondo_tensor& to,
                      const rondo_tensor& from, rondo_error* error) {
  const Lock lock(devices.stream_mutex);
  return sim::give_to_stream(devices, stream,
                             {.kind = Operation::Kind::kCopy, .to = &to, .from = &from}, error);
}

Status place_mark(Devices& devices, Mark mark, bool /*is_timed*/, rondo_error* error) {
  const Lock lock(devices.stream_mutex);
  RONDO_TRY(sim::give_to_stream(devices, mark.stream,
                                {.kind = Operation::Kind::kMark, .number = mark.slot}, error));
  sim::Stream& stream = *devices.streams[mark.stream];
  stream.marks[mark.slot].position = stream.given_count();
  return RONDO_OK;
}

Status await_mark(Devices& devices, uint32_t stream, Mark mark, rondo_error* error) {
  const Lock lock(devices.stream_mutex);
  const uint64_t position = devices.streams[mark.stream]->marks[mark.slot].position;
  return sim::give_to_stream(devices, stream, {Operation::Kind::kWait, mark.stream, position},
                             error);
}

Status query_mark(Devices& devices, Mark mark, rondo_error* /*error*/) {
  const Lock lock(devices.stream_mutex);
  const sim::Stream& stream = *devices.streams[mark.stream];
  return stream.ended_count >= stream.marks[mark.slot].position ? RONDO_OK : RONDO_PENDING;
}

uint64_t mark_time_ns(Devices& devices, Mark mark) {
  const Lock lock(devices.stream_mutex);
  return devices.streams[mark.stream]->marks[mark.slot].time_ns;
}

// What it has not done yet, it never does.
void abandon_stream(Devices& devices, uint32_t stream) {
  {
    const Lock lock(devices.stream_mutex);
    sim::Stream& own = *devices.streams[stream];
    own.ended_count = own.given_count();
    own.queue.truncate(own.first = 0);
    own.step = sim::Stream::Step::kLook;
  }
  devices.is_step_wanted.store(true);
  if (!sim::ring_if_outside(devices.chip)) sim::rouse_devices(devices);
}

}  // namespace rondo::platform
