#include "trace/recorder.h"

#include "trace/args_dump.h"
#include "trace/span_log.h"

namespace rondo::trace {
namespace {

// Also when a kernel throws.
template <class Action>
struct AtExit {
  ~AtExit() { action(); }
  Action action;
};
template <class Action>
AtExit(Action) -> AtExit<Action>;

// To the dump, each member that a child runs is a block.
ActiveCall as_call(TaskPlan& plan) {
  ActiveCall active{};
  active.call.task = plan.id;
  active.plan = &plan;
  return active;
}

}  // namespace

void Recorder::attach(std::span<Kernel> kernels, const Wants& wants) {
  functions_.resize(kernels.size());
  records_.is_modelled = scheduler_.chip_info().is_modelled && child_count_ == 0;
  records_.lanes.resize(scheduler_.chip_info().core_count + child_count_);
  lanes_ = records_.lanes;
  for (Lane& lane : lanes_) {
    lane.slices.truncate(0);
    lane.handovers.truncate(0);
    lane.thread = lane.modelled_slices = 0;
  }
  [](auto&... notes) { (notes.truncate(0), ...); }(records_.device_work, records_.completions,
                                                   records_.submits, records_.stalls,
                                                   records_.samples, records_.scopes);
  records_.log.clear();
  records_.clock = {};
  records_.has_begun = false;
  records_.replayed = nullptr;
  records_.orchestration_end = 0;
  records_.scheduling = {0, Records::kEnd};
  records_.refused = sampled_ = {};
  submit_count_ = depth_ = scope_count_ = 0;
  has_lost_notes_.store(false, std::memory_order_relaxed);
  modelled_now_.store(0, std::memory_order_relaxed);

  wants_ = wants;
  kernels_ = kernels;
  for (size_t index = 0; index < kernels.size(); ++index) {
    functions_[index] = kernels[index].fn;
    if (kernels[index].fn == nullptr) continue;
    if (wants.slices) kernels[index].fn = call_and_time;
    if (wants.dump != nullptr) kernels[index].fn = call_and_dump;
  }
  run_.observer = this;
}

void Recorder::detach() {
  run_.observer = nullptr;
  for (size_t index = 0; index < kernels_.size(); ++index) kernels_[index].fn = functions_[index];
}

// ---- Kernels ----

int32_t Recorder::call_and_time(const rondo_kernel_call* call) {
  const ActiveCall& active = ActiveCall::of(call);
  Recorder& self = of(active);
  const auto kernel = static_cast<uint32_t>(active.kernel - self.kernels_.data());
  if (!self.wants_.slices) return self.functions_[kernel](call);
  Lane& lane = self.lanes_[call->core];
  if (lane.thread == 0) [[unlikely]]
    lane.thread = system_thread_id();
  fetch_ahead(lane.slices);
  lane.slice_begin = self.now();
  const AtExit note{[&] { self.end_slice(active, active.deferred); }};
  return self.functions_[kernel](call);
}

void Recorder::end_slice(const ActiveCall& active, bool has_deferred) {
  Lane& lane = lanes_[active.call.core];
  keep(lane.slices, {{lane.slice_begin, now()},
                     static_cast<uint32_t>(active.call.task),
                     static_cast<uint32_t>(active.kernel - kernels_.data()),
                     active.call.block_index,
                     static_cast<uint16_t>(active.call.member_index),
                     has_deferred});
}

// A kernel that makes tasks has a slice for each stretch of its own running.
void Recorder::kernel_pauses(const rondo_kernel_call& call) {
  if (!wants_.slices) return;
  end_slice(ActiveCall::of(&call), false);
  modelled_block_ends(call.core);
}

void Recorder::kernel_resumes(const rondo_kernel_call& call) {
  lanes_[call.core].slice_begin = lanes_[call.core].modelled_begin = now();
}

int32_t Recorder::call_and_dump(const rondo_kernel_call* call) {
  const ActiveCall& active = ActiveCall::of(call);
  Recorder& self = of(active);
  ArgsDump& dump = *self.wants_.dump;
  // A nested task has no id by which to choose it, or to file its arguments.
  if (active.set->nested != nullptr || !dump.has_chosen(active)) return call_and_time(call);
  dump.block_begins(active);
  bool has_failed = true;
  const AtExit note{[&] { dump.block_ends(active, has_failed || self.run_.status() != RONDO_OK); }};
  const int32_t code = call_and_time(call);
  has_failed = code != 0;
  return code;
}

void Recorder::modelled_block_begins(uint32_t core) { lanes_[core].modelled_begin = now(); }

void Recorder::modelled_block_ends(uint32_t core) {
  if (!records_.is_modelled) return;
  modelled_now_.store(now(), std::memory_order_relaxed);
  Lane& lane = lanes_[core];
  if (std::exchange(lane.modelled_slices, lane.slices.size()) != lane.slices.size())
    lane.slices.back().time = {lane.modelled_begin, now()};
}

void Recorder::completes(rondo_task_id task) {
  if (wants_.slices) {
    const Lock lock(completions_mutex_);
    keep(records_.completions,
         {records_.is_modelled ? modelled_now_.load(std::memory_order_relaxed) : now(), task});
  }
  if (wants_.dump != nullptr) wants_.dump->completes(task);
}

// ---- Children ----

void Recorder::child_begins(TaskPlan& plan, uint32_t member, uint32_t child) {
  if (const ActiveCall active = as_call(plan);
      wants_.dump != nullptr && wants_.dump->has_chosen(active))
    wants_.dump->block_begins(active);
  lane_of(child).errand = {{now(), 0},
                           static_cast<uint32_t>(plan.id),
                           static_cast<uint32_t>(plan.members[member].kernel - kernels_.data()),
                           0,
                           static_cast<uint16_t>(member),
                           false};
}

void Recorder::child_takes_over(uint32_t child) {
  if (wants_.slices) keep(lane_of(child).handovers, now());
}

void Recorder::child_ends(TaskPlan& plan, uint32_t child) {
  Lane& lane = lane_of(child);
  lane.errand.time.end = now();
  if (wants_.slices && !has_lost_notes_.load(std::memory_order_relaxed))
    keep(lane.slices, lane.errand);
  if (const ActiveCall active = as_call(plan);
      wants_.dump != nullptr && wants_.dump->has_chosen(active))
    wants_.dump->block_ends(active, false);
}

// ---- Devices ----

void Recorder::device_work(const DeviceWork& work) {
  if (wants_.graph || wants_.slices) keep(records_.device_work, work);
  if (wants_.dump != nullptr && work.kernel != nullptr) wants_.dump->skip(work.task, *work.kernel);
}

void Recorder::add_stream_lanes() {
  const auto stream_of = [](const DeviceWork& work) { return Stream{work.device, work.stream}; };
  std::ranges::stable_sort(records_.device_work, {}, [&](const DeviceWork& work) {
    return std::pair(stream_of(work), work.end_ns);
  });
  Ticks previous_end = 0;
  for (const DeviceWork& work : records_.device_work) {
    if (records_.lanes.back().stream != stream_of(work)) {
      records_.lanes.emplace_back().stream = stream_of(work);
      previous_end = 0;
    }
    // A stream does one thing at a time, though a device's coarse clock may say otherwise.
    const Interval time{std::max(previous_end, records_.clock.ticks_at(work.begin_ns)),
                        records_.clock.ticks_at(work.end_ns)};
    previous_end = time.end;
    Lane& lane = records_.lanes.back();
    if (work.kernel == nullptr) {
      keep(lane.copies, {time, &work});
      continue;
    }
    const auto task = static_cast<uint32_t>(work.task);
    const uint32_t block =
        !lane.slices.empty() && lane.slices.back().task == task ? lane.slices.back().block + 1 : 0;
    keep(lane.slices,
         {time, task, static_cast<uint32_t>(work.kernel - kernels_.data()), block, 0, false});
  }
}

// ---- The run ----

void Recorder::graph_begins() {
  records_.has_begun = true;
  records_.wall_begin_ns = platform::now_ns();
  records_.clock.start(records_.is_modelled ? &scheduler_.chip() : nullptr);
  open_scope();
}

void Recorder::orchestration_ends() {
  records_.orchestration_end = now();
  if (submit_count_ == 0) records_.scheduling.begin = records_.orchestration_end;
  for (uint32_t depth = 0; depth <= depth_; ++depth) {
    if (ScopeUse* scope = scope_at(depth)) scope->time.end = records_.orchestration_end;
  }
  sample_rings();
}

void Recorder::last_task_ends() {
  sample_rings();
  records_.scheduling.end = now();
}

void Recorder::graph_ends() {
  records_.clock.stop();
  records_.wall_end_ns = platform::now_ns();
}

// ---- The orchestration ----

void Recorder::submit_begins(const Submission& submission) {
  if (submit_count_++ == 0) records_.scheduling.begin = now();
  if (wants_.submits) submit_begin_ = now();
  if (wants_.graph) records_.log.add_node(submission);
}

void Recorder::submit_ends() {
  constexpr uint64_t kTasksAllSampled = 1024;
  constexpr uint64_t kTasksBetweenSamples = 61;  // A prime, so it keeps step with no loop.
  if (wants_.submits) keep(records_.submits, {submit_begin_, now()});
  if (ScopeUse* scope = scope_at(depth_)) {
    const Ring& ring = rings_[ring_index()];
    // A task that ran inline held its slot only for that moment.
    scope->task_window_peak =
        std::max({scope->task_window_peak, ring.task_window.used(), uint64_t{1}});
    scope->dep_pool_peak = std::max(scope->dep_pool_peak, ring.dep_pool.used());
  }
  if (submit_count_ % kTasksBetweenSamples == 0 || submit_count_ <= kTasksAllSampled)
    sample_rings();
}

void Recorder::open_scope() {
  open_scopes_[depth_] = scope_count_++;
  if (!wants_.scopes) return;
  const Ring& ring = rings_[ring_index()];
  keep(records_.scopes,
       {{depth_ == 0 ? 0 : now(), 0}, ring.task_window.used(), ring.dep_pool.used()});
}

// Null if there is no note of it.
ScopeUse* Recorder::scope_at(uint32_t depth) {
  const uint32_t scope = open_scopes_[depth];
  return scope < records_.scopes.size() ? &records_.scopes[scope] : nullptr;
}

void Recorder::scope_begins(bool manual) {
  if (wants_.graph) records_.log.add_scope_begin(manual);
  ++depth_;
  open_scope();
}

void Recorder::scope_ends() {
  if (wants_.graph) records_.log.add_scope_end();
  if (ScopeUse* scope = scope_at(depth_)) scope->time.end = now();
  const uint32_t ring = ring_index();
  if (rings_[ring].heap.held() != sampled_.ring_heap[ring]) sample_rings();
  --depth_;
}

void Recorder::allocates(std::byte* memory, uint64_t bytes) {
  const Heap& heap = rings_[ring_index()].heap;
  if (memory == nullptr) {
    records_.refused.ring_heap[ring_index()] = saturating_add(heap.held(), bytes);
  } else if (wants_.graph) {
    records_.log.add_alloc(ring_index(), heap, memory, bytes);
    sample_rings();
  }
}

void Recorder::releases(uint32_t ring, std::byte* memory, uint64_t bytes) {
  if (!wants_.graph) return;
  records_.log.add_release(ring, rings_[ring].heap, memory, bytes);
  sample_rings();
}

void Recorder::waits_for(const rondo_tensor& tensor, uint32_t access) {
  if (wants_.graph) records_.log.add_wait(tensor, access);
}

void Recorder::stall_begins(Resource resource) {
  // A slot and room for the arguments are waited for together.
  if (resource == Resource::kTaskWindow && rings_[ring_index()].task_window.room() != 0)
    resource = Resource::kArguments;
  sample_rings();
  stall_ = {{now(), 0}, open_scopes_[depth_], ring_index(), resource};
}

void Recorder::stall_ends() {
  stall_.time.end = now();
  if (wants_.graph && stall_.resource != Resource::kEndOfRun) keep(records_.stalls, stall_);
}

void Recorder::sample_rings() {
  if (!wants_.samples) return;
  for (uint32_t index = 0; index < RONDO_RING_COUNT; ++index) {
    const Ring& ring = rings_[index];
    const uint64_t used[] = {ring.task_window.used(), ring.heap.held(), ring.dep_pool.used()};
    for (uint32_t field = 0; field < std::size(used); ++field) {
      if (std::exchange((sampled_.*kRingFields[field].entries)[index], used[field]) != used[field])
        keep(records_.samples, {now(), used[field], field, index});
    }
  }
}

}  // namespace rondo::trace
