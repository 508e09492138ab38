// How a recording is compiled and replayed on a chip with devices. Its calls are placed again, now
// that kernels have been timed, and the graph is compiled from the placed calls and their copies.
#pragma once

#include "orchestrator/placement.h"
#include "replay/graph_compiler.h"

namespace rondo {

// What a recording keeps of that.
class PlacedGraph {
 public:
  // Moves the placed views along with those of `calls`. Returns the graph to replay: `compiled`, or
  // the same with its device tasks joined into device graphs.
  virtual Graph& prepare(const Calls& calls, Graph& compiled, const RunState& run) = 0;
  [[nodiscard]] virtual uint64_t bytes() const = 0;
  virtual void destroy() = 0;  // Any thread, even after the worker's end.

  struct Destroy {
    void operator()(PlacedGraph* graph) const { graph->destroy(); }
  };

 protected:
  ~PlacedGraph() = default;
};

using PlacedGraphPointer = std::unique_ptr<PlacedGraph, PlacedGraph::Destroy>;

class GraphPlacement {
 public:
  // In place of compile_graph(). `calls` are the request's, whose views it borrows for the time.
  virtual LogResult compile(const CompileRequest& request, Calls& calls, const KernelTable& table,
                            CompiledGraph& out, PlacedGraphPointer& placed) = 0;
  // False once the buffers that it names are gone.
  [[nodiscard]] virtual bool is_current(const PlacedGraph& placed) const = 0;

 protected:
  ~GraphPlacement() = default;
};

}  // namespace rondo
