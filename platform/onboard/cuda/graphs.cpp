// CUDA graphs, made by capturing one stream whose dependencies are set anew for each step.
//
// The capture is local to its thread, so other threads may go on allocating and waiting. A graph
// that is captured again keeps its executable form, and the driver patches in what differs.
#include "onboard/cuda/state.h"

namespace rondo::platform {
namespace cuda {
namespace {

bool is_on_device(const CopySide& side) {
  if (side.memory_type != kUnifiedMemory) return side.memory_type != kHostMemory;
  return describe_pointer(side.device).memory_type == kDeviceMemory;
}

// The driver captures a host function, or a copy of host memory, by its address. What a kernel has
// there, such as a local variable, may be gone by the replay.
bool stays_on_device(DeviceGraph& graph, Graph captured) {
  size_t count = 0;
  if (driver.cuGraphGetNodes(captured, nullptr, &count) != kSuccess) return false;
  if (count == 0) return true;
  if (!graph.scratch.reserve(count) ||
      driver.cuGraphGetNodes(captured, graph.scratch.data(), &count) != kSuccess)
    return false;

  for (Node node : std::span(graph.scratch.data(), count)) {
    int type = 0;
    if (driver.cuGraphNodeGetType(node, &type) != kSuccess || type == kHostNode) return false;
    if (type == kCopyNode) {
      Copy3D copy{};
      if (driver.cuGraphMemcpyNodeGetParams(node, &copy) != kSuccess) return false;
      if (!is_on_device(copy.from) || !is_on_device(copy.to)) return false;
    }
  }
  return true;
}

void destroy_executable(DeviceGraph& graph) {
  if (graph.executable != nullptr)
    driver.cuGraphExecDestroy(std::exchange(graph.executable, nullptr));
}

bool update_or_instantiate(DeviceGraph& graph, Graph captured) {
  UpdateOutcome outcome{};
  if (graph.executable != nullptr &&
      driver.cuGraphExecUpdate(graph.executable, captured, &outcome) == kSuccess)
    return true;
  destroy_executable(graph);
  Executable executable = nullptr;
  if (driver.cuGraphInstantiateWithFlags(&executable, captured, 0) != kSuccess) return false;
  graph.executable = executable;
  return true;
}

DeviceGraph* create_graph(const Device& device) {
  const Allocator allocator = system_allocator();  // The worker's may be gone before the graph is.
  auto* graph = allocator.create<DeviceGraph>(allocator);
  if (graph == nullptr) return nullptr;
  graph->device_handle = device.handle;
  if (driver.cuDevicePrimaryCtxRetain(&graph->context, device.handle) == kSuccess) return graph;
  allocator.destroy(graph);
  return nullptr;
}

// Appends the nodes that whatever is captured next would follow. False if the capture is spoiled.
bool append_last_nodes(Stream stream, Vector<Node>& nodes) {
  int status = kNotCapturing;
  const Node* last = nullptr;
  size_t count = 0;
  return driver.cuStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &last, &count) ==
             kSuccess &&
         status == kCapturing && nodes.append({last, count});
}

// Has whatever is captured next follow these nodes alone.
Result follow_nodes(Stream stream, Vector<Node>& nodes, Vector<Node>& scratch) {
  scratch.truncate(0);
  if (!scratch.append({nodes.data(), nodes.size()})) return kOutOfMemory;
  std::sort(scratch.begin(), scratch.end(), std::less<>());
  // A node may be named only once. The order is kept, since an update pairs edges by it.
  Node* end = nodes.end();
  for (size_t index = 1; index < scratch.size(); ++index) {
    if (scratch[index] == scratch[index - 1])
      end = std::remove(std::find(nodes.begin(), end, scratch[index]) + 1, end, scratch[index]);
  }
  const auto count = static_cast<size_t>(end - nodes.begin());
  return driver.cuStreamUpdateCaptureDependencies(stream, count == 0 ? nullptr : nodes.data(),
                                                  count, kSetDependencies);
}

}  // namespace
}  // namespace cuda

bool begin_capture(Devices& devices, uint32_t device, DeviceGraph*& graph) {
  cuda::Device& owner = *devices.list[device];
  if (graph != nullptr && graph->context != owner.context)
    destroy_graph(std::exchange(graph, nullptr));
  if (graph == nullptr) graph = cuda::create_graph(owner);
  if (graph == nullptr) return false;
  const cuda::CurrentContext current(owner.context);
  if (cuda::driver.cuStreamBeginCapture(owner.capture_stream, cuda::kThreadLocalMode) !=
      cuda::kSuccess)
    return false;
  graph->last_nodes.truncate(0);
  graph->step_ends.truncate(0);
  graph->is_spoiled = false;
  devices.capturing_device = &owner;
  devices.capturing_graph = graph;
  return true;
}

bool begin_step(Devices& devices, std::span<const uint32_t> earlier) {
  DeviceGraph& graph = *devices.capturing_graph;
  graph.nodes.truncate(0);
  for (const uint32_t step : earlier) {
    const size_t first = step == 0 ? 0 : graph.step_ends[step - 1];
    if (!graph.nodes.append({graph.last_nodes.data() + first, graph.step_ends[step] - first}))
      graph.is_spoiled = true;
  }
  const cuda::CurrentContext current(graph.context);
  if (cuda::follow_nodes(devices.capturing_device->capture_stream, graph.nodes, graph.scratch) !=
      cuda::kSuccess)
    graph.is_spoiled = true;
  return !graph.is_spoiled;
}

bool end_step(Devices& devices) {
  DeviceGraph& graph = *devices.capturing_graph;
  const cuda::CurrentContext current(graph.context);
  if (!cuda::append_last_nodes(devices.capturing_device->capture_stream, graph.last_nodes) ||
      !graph.step_ends.push(graph.last_nodes.size()))
    graph.is_spoiled = true;
  return !graph.is_spoiled;
}

bool end_capture(Devices& devices, bool keep) {
  DeviceGraph& graph = *std::exchange(devices.capturing_graph, nullptr);
  const cuda::Device& device = *std::exchange(devices.capturing_device, nullptr);
  const cuda::CurrentContext current(graph.context);
  cuda::Graph captured = nullptr;
  const cuda::Result result = cuda::driver.cuStreamEndCapture(device.capture_stream, &captured);
  const cuda::CaptureMode relaxed;
  const bool is_ready = keep && !graph.is_spoiled && result == cuda::kSuccess &&
                        captured != nullptr && cuda::stays_on_device(graph, captured) &&
                        cuda::update_or_instantiate(graph, captured);
  if (captured != nullptr) cuda::driver.cuGraphDestroy(captured);
  if (!is_ready) cuda::destroy_executable(graph);
  return is_ready;
}

Status launch_graph(Devices& devices, uint32_t stream, DeviceGraph& graph, rondo_error* error) {
  const cuda::CurrentContext current(graph.context);
  const cuda::Stream handle = devices.stream_at(stream).handle;
  return cuda::check(cuda::driver.cuGraphLaunch(graph.executable, handle), "launch a graph", error);
}

void destroy_graph(DeviceGraph* graph) {
  if (graph == nullptr) return;
  if (!cuda::is_inherited()) {
    {
      const cuda::CurrentContext current(graph->context);
      const cuda::CaptureMode relaxed;
      cuda::destroy_executable(*graph);
    }
    cuda::driver.cuDevicePrimaryCtxRelease(graph->device_handle);
  }
  system_allocator().destroy(graph);
}

}  // namespace rondo::platform
