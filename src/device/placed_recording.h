// A recording's calls as placed on cores and devices, with their copies.
#pragma once

#include "device/fused_graph.h"
#include "device/placer.h"
#include "replay/graph_placement.h"

namespace rondo {

class PlacedRecording final : public PlacedGraph {
 public:
  PlacedRecording(const Allocator& allocator, bool has_graphs)
      : allocator_(allocator), has_graphs_(has_graphs), fused_(allocator) {}

  // `layout` rises if the placer has to lay buffers out anew.
  LogResult place(const CompileRequest& request, Calls& calls, const KernelTable& table,
                  Placer& placer, uint64_t& layout);
  LogResult compile(const CompileRequest& request, Scheduler& scheduler, CompiledGraph& out);
  [[nodiscard]] uint64_t layout() const { return layout_; }

  Graph& prepare(const Calls& calls, Graph& compiled, const RunState& run) override;
  [[nodiscard]] uint64_t bytes() const override {
    return sizeof *this + calls_.bytes() + ties_.bytes() + fused_.bytes();
  }
  void destroy() override { allocator_.destroy(this); }

 private:
  // A placed view that lies in one of the orchestration's, and moves with it.
  struct Tie {
    ViewId view;
    ViewId source;
    uintptr_t offset;
  };

  bool tie_views(const CallLog& log, const Calls& calls);

  Allocator allocator_;
  bool has_graphs_;
  uint64_t layout_ = 0;
  Calls calls_;
  Array<Tie> ties_;
  FusedGraph fused_;
};

}  // namespace rondo
