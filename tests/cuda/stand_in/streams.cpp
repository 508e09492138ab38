// Streams and events.
#include "stand_in/machine.h"

namespace stand_in {
namespace {

// What the next operation of a stream waits for. A default stream and the blocking streams of its
// context wait for each other.
Operations predecessors(const StreamObject& stream) {
  Operations earlier = stream.last;
  earlier.insert(earlier.end(), stream.awaited.begin(), stream.awaited.end());
  const auto include = [&](const StreamObject& other) {
    earlier.insert(earlier.end(), other.last.begin(), other.last.end());
  };
  if (stream.is_blocking) include(stream.context->default_stream);
  if (&stream == &stream.context->default_stream) {
    for (const auto& [other, owner] : machine().streams) {
      if (other->is_blocking && other->context == stream.context) include(*other);
    }
  }
  return earlier;
}

// Counts the waits that no other implies, and drops the chosen one.
void count_waits(StreamObject& stream) {
  Operations pending = std::exchange(stream.awaited, {});
  while (!pending.empty()) {
    const auto wait = pending.back();
    pending.pop_back();
    Operations others = predecessors(stream);
    others.insert(others.end(), pending.begin(), pending.end());
    if (!adds_work(wait, others)) continue;
    if (++machine().counts.waits == machine().settings.dropped_wait) {
      stream.is_favoured = true;  // So that it overtakes what it should have waited for.
    } else {
      stream.awaited.push_back(wait);
    }
  }
}

Operation& finished_time(Event handle) {
  const EventObject& event = find(machine().events, handle);
  require(event.is_timed && event.recorded, kInvalidHandle, "both events are timed and recorded");
  require(event.context == current_context(), kInvalidHandle, "both are of the current context");
  if (!event.recorded->is_done) throw Refusal{kNotReady};
  return *event.recorded;
}

}  // namespace

StreamObject& find_stream(Stream handle) {
  Context context = current_context();
  if (reinterpret_cast<uintptr_t>(handle) <= kLastDefaultStream) return context->default_stream;
  return find(machine().streams, handle);
}

void enqueue(StreamObject& stream, Work work) {
  healthy(stream.context);
  if (stream.capture) return capture(stream, std::move(work));
  if (machine().settings.holds_all) count_waits(stream);
  stream.last = {add_operation(stream.context, std::move(work), predecessors(stream))};
  stream.awaited.clear();
  if (stream.is_favoured) favour(stream.last[0]);
}

bool drops_copy() { return ++machine().counts.copies == machine().settings.dropped_copy; }

Result cuStreamCreate(Stream* handle, unsigned flags) {
  return enter(__func__, [&] {
    require(flags <= kNonBlocking, kInvalidValue, "the flags are known");
    *handle = add(machine().streams,
                  {.context = healthy(current_context()), .is_blocking = flags != kNonBlocking});
  });
}

Result cuStreamDestroy_v2(Stream handle) {
  return enter(__func__, [&] {
    require(!find(machine().streams, handle).capture, kIllegalState, "a capture is ended first");
    machine().streams.erase(handle);
  });
}

Result cuStreamGetCtx(Stream handle, Context* context) {
  return enter(__func__, [&] { *context = find_stream(handle).context; });
}

Result cuStreamSynchronize(Stream handle) {
  return enter(__func__, [&] {
    StreamObject& stream = find_stream(handle);
    Context context = stream.context;
    refuse_if_capturing(stream);
    refuse_if_unsafe();
    await(predecessors(stream));
    healthy(context);
  });
}

Result cuCtxSynchronize() {
  return enter(__func__, [&] {
    Context context = current_context();
    Operations all = context->default_stream.last;
    for (const auto& [stream, owner] : machine().streams) {
      if (stream->context != context) continue;
      refuse_if_capturing(*stream);
      all.insert(all.end(), stream->last.begin(), stream->last.end());
    }
    await(all);
    healthy(context);
  });
}

// A real driver lets events draw other streams into a capture. The stand-in cannot capture them.
Result cuStreamWaitEvent(Stream handle, Event event, unsigned flags) {
  return enter(__func__, [&] {
    StreamObject& stream = find_stream(handle);
    const auto recorded = find(machine().events, event).recorded;
    require(flags == 0, kInvalidValue, "the flags are 0 outside a capture");
    refuse_if_capturing(stream);
    healthy(stream.context);
    std::erase_if(stream.awaited, [](const auto& each) { return each->is_done; });
    if (recorded) stream.awaited.push_back(recorded);
  });
}

Result cuLaunchHostFunc(Stream handle, HostFunction function, void* user_data) {
  return enter(__func__, [&] {
    const bool is_dropped = drops_copy();
    enqueue(find_stream(handle), {kHostNode, [=] {
                                    if (!is_dropped) function(user_data);
                                  }});
  });
}

Result cuEventCreate(Event* event, unsigned flags) {
  return enter(__func__, [&] {
    *event = add(machine().events, {healthy(current_context()), (flags & kUntimed) == 0, nullptr});
  });
}

Result cuEventDestroy_v2(Event event) {
  return enter(__func__, [&] { machine().events.erase(&find(machine().events, event)); });
}

Result cuEventRecord(Event handle, Stream stream_handle) {
  return enter(__func__, [&] {
    EventObject& event = find(machine().events, handle);
    StreamObject& stream = find_stream(stream_handle);
    require(event.context == stream.context, kInvalidHandle,
            "an event and its stream are of one context");
    refuse_if_capturing(stream);
    enqueue(stream, {});
    event.recorded = stream.last[0];
  });
}

Result cuEventQuery(Event handle) {
  return enter(__func__, [&] {
    const EventObject& event = find(machine().events, handle);
    refuse_if_unsafe();
    healthy(event.context);
    if (!event.recorded || event.recorded->is_done) return;
    // A caller that spins would keep the processor from the thread that does the work.
    if (const auto recorded = event.recorded; recorded->is_awaited) {
      machine().has_finished.wait_for(machine().mutex, std::chrono::milliseconds(1),
                                      [&] { return recorded->is_done; });
    } else {
      want({recorded});
    }
    throw Refusal{kNotReady};
  });
}

Result cuEventElapsedTime(float* ms, Event start, Event end) {
  return enter(__func__, [&] {
    healthy(current_context());
    const auto elapsed = finished_time(end).done_at - finished_time(start).done_at;
    *ms = std::chrono::duration<float, std::milli>(elapsed).count();
  });
}

}  // namespace stand_in
