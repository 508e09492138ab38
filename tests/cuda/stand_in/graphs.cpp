// Stream capture and graphs.
#include "stand_in/machine.h"

namespace stand_in {
namespace {

thread_local int thread_mode = kGlobalMode;

int capture_status(const StreamObject& stream) {
  return !stream.capture ? kNotCapturing : stream.is_spoiled ? kCaptureSpoiled : kCapturing;
}

std::vector<NodeObject> nodes_of(Graph graph) {
  std::vector<NodeObject> nodes;
  for (const auto& node : find(machine().graphs, graph).nodes) nodes.push_back(*node);
  return nodes;
}

bool can_become(const NodeObject& old, const NodeObject& fresh) {
  return old.work.type == fresh.work.type && old.earlier == fresh.earlier &&
         old.work.copy.from.memory_type == fresh.work.copy.from.memory_type &&
         old.work.copy.to.memory_type == fresh.work.copy.to.memory_type;
}

}  // namespace

void capture(StreamObject& stream, Work work) {
  if (stream.is_spoiled) throw Refusal{kCaptureInvalidated};
  auto& nodes = stream.capture->nodes;
  NodeObject node{std::move(work), nodes.size(), {}};
  for (Node earlier : stream.capture_last) node.earlier.push_back(earlier->index);
  stream.capture_last = {nodes.emplace_back(std::make_unique<NodeObject>(std::move(node))).get()};
}

void refuse_if_capturing(StreamObject& stream) {
  if (!stream.capture) return;
  stream.is_spoiled = true;
  throw Refusal{kCaptureUnsupported};
}

void refuse_if_unsafe() {
  if (thread_mode == kRelaxedMode) return;
  for (const auto& [stream, owner] : machine().streams) {
    const bool conflicts = stream->capture_thread == std::this_thread::get_id()
                               ? stream->capture_mode != kRelaxedMode
                               : stream->capture_mode == kGlobalMode && thread_mode == kGlobalMode;
    if (conflicts) refuse_if_capturing(*stream);
  }
}

Result cuThreadExchangeStreamCaptureMode(int* mode) {
  return enter(__func__, [&] {
    require(*mode >= kGlobalMode && *mode <= kRelaxedMode, kInvalidValue, "the mode is known");
    std::swap(*mode, thread_mode);
  });
}

Result cuStreamBeginCapture_v2(Stream handle, int mode) {
  return enter(__func__, [&] {
    StreamObject& stream = find(machine().streams, handle);
    if (stream.capture) throw Refusal{kIllegalState};
    stream.capture = std::make_unique<GraphObject>(GraphObject{healthy(stream.context), {}});
    stream.capture_last.clear();
    stream.capture_mode = mode;
    stream.capture_thread = std::this_thread::get_id();
    stream.is_spoiled = false;
  });
}

Result cuStreamEndCapture(Stream handle, Graph* graph) {
  return enter(__func__, [&] {
    StreamObject& stream = find_stream(handle);
    require(stream.capture != nullptr, kIllegalState, "the stream is capturing");
    require(
        stream.capture_mode == kRelaxedMode || stream.capture_thread == std::this_thread::get_id(),
        kCaptureWrongThread, "a capture ends on the thread that began it");
    const auto captured = std::move(stream.capture);
    *graph = nullptr;
    if (stream.is_spoiled) throw Refusal{kCaptureInvalidated};
    *graph = add(machine().graphs, std::move(*captured));
  });
}

Result cuStreamIsCapturing(Stream handle, int* status) {
  return enter(__func__, [&] { *status = capture_status(find_stream(handle)); });
}

Result cuStreamGetCaptureInfo_v2(Stream handle, int* status, uint64_t* id, Graph* graph,
                                 const Node** nodes, size_t* count) {
  return enter(__func__, [&] {
    const StreamObject& stream = find_stream(handle);
    require(id == nullptr && graph == nullptr, kInvalidValue, "the stand-in gives neither");
    *status = capture_status(stream);
    if (*status != kCapturing) return;
    *nodes = stream.capture_last.data();
    *count = stream.capture_last.size();
  });
}

Result cuStreamUpdateCaptureDependencies(Stream handle, Node* nodes, size_t count, unsigned flags) {
  return enter(__func__, [&] {
    StreamObject& stream = find_stream(handle);
    require(stream.capture != nullptr, kIllegalState, "the stream is capturing");
    if (stream.is_spoiled) throw Refusal{kCaptureInvalidated};
    if (flags == kSetDependencies) stream.capture_last.clear();
    const auto& own = stream.capture->nodes;
    for (Node node : std::span(nodes, count)) {
      require(node->index < own.size() && own[node->index].get() == node, kInvalidValue,
              "a dependency is a node of this capture");
      require(std::count(stream.capture_last.begin(), stream.capture_last.end(), node) == 0,
              kInvalidValue, "a dependency is named once");
      stream.capture_last.push_back(node);
    }
  });
}

Result cuGraphGetNodes(Graph graph, Node* nodes, size_t* count) {
  return enter(__func__, [&] {
    const auto& own = find(machine().graphs, graph).nodes;
    *count = nodes == nullptr ? own.size() : std::min(*count, own.size());
    // The header promises no order.
    for (size_t index = 0; nodes != nullptr && index < *count; ++index)
      nodes[index] = own[own.size() - 1 - index].get();
  });
}

Result cuGraphNodeGetType(Node node, int* type) {
  return enter(__func__, [&] { *type = node->work.type; });
}

Result cuGraphMemcpyNodeGetParams(Node node, Copy3D* copy) {
  return enter(__func__, [&] {
    require(node->work.type == kCopyNode, kInvalidValue, "the node is a copy");
    *copy = node->work.copy;
  });
}

Result cuGraphDestroy(Graph graph) {
  return enter(__func__, [&] { machine().graphs.erase(&find(machine().graphs, graph)); });
}

Result cuGraphInstantiateWithFlags(Executable* executable, Graph graph, unsigned long long flags) {
  return enter(__func__, [&] {
    require(flags == 0, kInvalidValue, "the stand-in knows no flag");
    *executable = add(machine().executables, {healthy(current_context()), nodes_of(graph), {}});
  });
}

Result cuGraphExecUpdate_v2(Executable executable, Graph graph, UpdateOutcome* outcome) {
  return enter(__func__, [&] {
    auto& old = find(machine().executables, executable).nodes;
    auto fresh = nodes_of(graph);
    require(outcome != nullptr, kInvalidValue, "the outcome has a place");
    if (!std::equal(old.begin(), old.end(), fresh.begin(), fresh.end(), can_become))
      throw Refusal{kUpdateFailure};
    old = std::move(fresh);
  });
}

Result cuGraphExecDestroy(Executable executable) {
  return enter(__func__,
               [&] { machine().executables.erase(&find(machine().executables, executable)); });
}

Result cuGraphLaunch(Executable handle, Stream stream_handle) {
  return enter(__func__, [&] {
    ExecutableObject& executable = find(machine().executables, handle);
    StreamObject& stream = find_stream(stream_handle);
    refuse_if_capturing(stream);
    stream.last.insert(stream.last.end(), executable.last_launch.begin(),
                       executable.last_launch.end());
    enqueue(stream, {});
    Operations operations;
    for (const NodeObject& node : executable.nodes) {
      Operations earlier = stream.last;
      for (const size_t index : node.earlier) earlier.push_back(operations[index]);
      operations.push_back(add_operation(executable.context, node.work, earlier));
    }
    stream.last.insert(stream.last.end(), operations.begin(), operations.end());
    enqueue(stream, {});
    executable.last_launch = stream.last;
  });
}

}  // namespace stand_in
