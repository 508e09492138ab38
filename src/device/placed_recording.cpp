#include "device/placed_recording.h"

namespace rondo {
namespace {

// Places calls into a log.
class LogPlacer final : public CopyTarget {
 public:
  LogPlacer(const Allocator& allocator, uint64_t byte_limit, uint64_t& layout)
      : allocator_(allocator), layout_(layout), log_(allocator, byte_limit) {}

  LogResult place(const CompileRequest& request, const KernelTable& table, Placer& placer) {
    CallReader reader;
    if (!reader.open(allocator_, request.calls, request.kernels, Reading::kAsRun))
      return LogResult::kOutOfMemory;
    log_.clear();
    placer.begin(*this, table, nullptr);
    for (rondo_task_id id = 0; !reader.at_end();) {
      if (request.interrupts.any() && request.interrupts.check(nullptr) != RONDO_OK)
        return LogResult::kInterrupted;
      if (log_.result() != LogResult::kDone) return log_.result();
      const Call call = reader.next();
      if (call == Call::kNode) {
        const Submission* placed = placer.place(reader.node(), id + 1, nullptr);
        if (reader.node().bears_id()) ++id;
        if (placed == nullptr) return LogResult::kOutOfMemory;
        log_.add_node(*placed);
      } else if (call == Call::kScopeBegin) {
        placer.open_scope(reader.is_manual());
        log_.add_scope_begin(reader.is_manual());
      } else if (call == Call::kScopeEnd) {
        placer.close_scope();
        log_.add_scope_end();
      } else if (call == Call::kAlloc) {
        const auto [offset, bytes, ring] = reader.alloc();
        const Heap& heap = request.rings[ring].heap;
        placer.note_block(heap.at(offset), bytes);
        log_.add_alloc(ring, heap, heap.at(offset), bytes);
      } else if (call == Call::kRelease) {
        const auto [offset, bytes, ring] = reader.alloc();
        placer.forget_block(request.rings[ring].heap.at(offset), bytes);
      }
    }
    return placer.finish(nullptr) == RONDO_OK ? log_.result() : LogResult::kOutOfMemory;
  }

  [[nodiscard]] const CallLog& log() const { return log_; }

  void add_copy(const Submission& copy) override { log_.add_node(copy); }
  // No task is running, but those already in the log then name buffers that are gone.
  void wait_for_buffers() override { ++layout_; }

 private:
  Allocator allocator_;
  uint64_t& layout_;
  CallLog log_;
};

}  // namespace

LogResult PlacedRecording::place(const CompileRequest& request, Calls& calls,
                                 const KernelTable& table, Placer& placer, uint64_t& layout) {
  // A view's stamp passes to all that is cut from it, so for now it is the view's number.
  for (ViewId view = 0; view < calls.views.size(); ++view)
    calls.views[view].origin = view + uint64_t{1};
  LogPlacer log_placer(allocator_, request.byte_limit, layout);
  LogResult result = LogResult::kDone;
  // Each new layout has a larger chunk than the last.
  do {
    layout_ = layout;
    result = log_placer.place(request, table, placer);
  } while (result == LogResult::kDone && layout_ != layout);
  for (rondo_tensor& view : calls.views) view.origin = 0;

  if (result == LogResult::kDone) result = log_placer.log().finish(calls_);
  if (result != LogResult::kDone) return result;
  calls_.totals.reuses_heap = calls.totals.reuses_heap;
  return tie_views(log_placer.log(), calls) ? LogResult::kDone : LogResult::kOutOfMemory;
}

bool PlacedRecording::tie_views(const CallLog& log, const Calls& calls) {
  Array<uint64_t> stamps;
  if (!stamps.create(allocator_, calls_.views.size())) return false;
  for (ViewId view = 0; view < stamps.size(); ++view) stamps[view] = log.views().last_origin(view);
  if (!ties_.reserve(allocator_,
                     stamps.size() - static_cast<size_t>(std::ranges::count(stamps, 0))))
    return false;
  Tie* tie = ties_.data();
  for (ViewId view = 0; view < stamps.size(); ++view) {
    if (stamps[view] == 0) continue;
    const auto source = static_cast<ViewId>(stamps[view] - 1);
    *tie++ = {view, source, address_of(calls_.views[view]) - address_of(calls.views[source])};
  }
  return true;
}

LogResult PlacedRecording::compile(const CompileRequest& request, Scheduler& scheduler,
                                   CompiledGraph& out) {
  const LogResult result = compile_graph(
      {calls_, request.kernels, request.rings, request.interrupts, request.byte_limit}, scheduler,
      allocator_, out);
  if (result == LogResult::kDone && has_graphs_) fused_.build(out.graph);
  return result;
}

Graph& PlacedRecording::prepare(const Calls& calls, Graph& compiled, const RunState& run) {
  for (const Tie& tie : ties_) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    void* data = reinterpret_cast<void*>(address_of(calls.views[tie.source]) + tie.offset);
    // An unmoved descriptor stays in the other cores' caches.
    if (calls_.views[tie.view].data != data) calls_.views[tie.view].data = data;
  }
  // Diagnostics time each task, which a device graph would hide.
  return fused_.choose(compiled, run.observer == nullptr);
}

}  // namespace rondo
