// The stand-in's state, all under one lock, and what each of its entry points shares.
#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <set>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "more_declarations.h"
#include "stand_in/control.h"

namespace stand_in {

using namespace rondo::platform::cuda;

// What a stream or a graph can be given. Without `run` it only marks a place.
struct Work {
  int type = kKernelNode;
  std::function<void()> run;
  Copy3D copy{};
};

struct Operation;
using Operations = std::vector<std::shared_ptr<Operation>>;

struct Operation {
  Work work;
  Context context = nullptr;
  Operations earlier, later;
  size_t unfinished_count = 0;  // Of `earlier`.
  uint64_t number = 0;
  uint64_t rank = UINT64_MAX;  // The lowest goes first; see favour().
  bool is_awaited = false;     // The host has asked about it.
  bool is_wanted = false;      // About it, or about one that waits for it.
  bool is_done = false;
  std::chrono::steady_clock::time_point done_at;
};

}  // namespace stand_in

namespace rondo::platform::cuda {

struct NodeObject {
  stand_in::Work work;
  size_t index;
  std::vector<size_t> earlier;
};

struct GraphObject {
  Context context;
  std::vector<std::unique_ptr<NodeObject>> nodes;
};

struct ExecutableObject {
  Context context;
  std::vector<NodeObject> nodes;
  stand_in::Operations last_launch;
};

struct StreamObject {
  Context context = nullptr;
  bool is_blocking = false;  // Ordered with the default stream.
  bool is_favoured = false;
  stand_in::Operations last;
  stand_in::Operations awaited;  // By the next operation.

  std::unique_ptr<GraphObject> capture;
  std::vector<Node> capture_last;
  int capture_mode = 0;
  std::thread::id capture_thread;
  bool is_spoiled = false;
};

struct EventObject {
  Context context;
  bool is_timed;
  std::shared_ptr<stand_in::Operation> recorded;
};

struct ContextObject {
  int ordinal = 0;
  int reference_count = 0;
  Result fault = kSuccess;
  uint64_t used_bytes = 0;
  StreamObject default_stream;
};

struct FunctionObject {
  stand_in::Kernel kernel;
  size_t parameter_bytes;
};

struct ModuleObject {
  Context context;
  std::map<std::string, FunctionObject> functions;
};

}  // namespace rondo::platform::cuda

namespace stand_in {

// Device memory, or pinned memory of the host.
struct Block {
  size_t bytes;
  Context context;
  uint64_t id;
  std::byte* contents = nullptr;  // Null for the host's.
  bool is_registered = false;
  std::vector<bool> is_poisoned;  // Each page is, when it is first reached.
};

template <class Object>
using Handles = std::map<Object*, std::unique_ptr<Object>>;

struct Machine {
  std::mutex mutex;
  std::condition_variable_any has_work, has_finished;
  bool is_started = false;
  Settings settings;
  Counts counts{};
  std::map<std::string, uint64_t, std::less<>> calls_by_symbol;
  std::map<std::string, FunctionObject> kernels;

  std::vector<std::unique_ptr<ContextObject>> contexts;
  Handles<StreamObject> streams;
  Handles<EventObject> events;
  Handles<GraphObject> graphs;
  Handles<ExecutableObject> executables;
  Handles<ModuleObject> modules;
  std::map<Address, Block> blocks;

  Operations ready;
  uint64_t operation_count = 0;
  uint64_t wanted_count = 0;
  bool runs_only_needed = true;
  std::minstd_rand random;
};

Machine& machine();  // Never destroyed, since its thread runs until the process ends.

// Thrown inside the stand-in: the result of a call, or the fault of an operation.
struct Refusal {
  Result result;
};

// Refuses a call that cuda.h forbids, or that no correct program makes.
void require(bool condition, Result result, const char* rule);

// Runs an entry point's body under the lock, unless a failure is to be injected.
Result enter(const char* symbol, const std::function<void()>& body);

Context current_context();         // Required.
Context healthy(Context context);  // Refuses with its fault, if it has one.
Context context_of_device(int device);

template <class Object>
Object* add(Handles<Object>& handles, Object object) {
  auto owned = std::make_unique<Object>(std::move(object));
  Object* handle = owned.get();
  handles.emplace(handle, std::move(owned));
  return handle;
}

template <class Object>
Object& find(const Handles<Object>& handles, Object* handle) {
  require(handles.contains(handle), kInvalidHandle, "a handle must be alive");
  return *handle;
}

// ---- Operations ----

void start_executing();
std::shared_ptr<Operation> add_operation(Context context, Work work, const Operations& earlier);
// Whether waiting for it would add any work to what waiting for `others` does.
bool adds_work(const std::shared_ptr<Operation>& operation, const Operations& others);
void want(const Operations& operations);
void await(const Operations& operations);
// Has it and what it waits for run before everything not yet favoured.
void favour(const std::shared_ptr<Operation>& operation);
Context executing_context();  // Null except inside an operation.

// ---- Streams and captures ----

StreamObject& find_stream(Stream handle);
void enqueue(StreamObject& stream, Work work);
bool drops_copy();
void capture(StreamObject& stream, Work work);
void refuse_if_capturing(StreamObject& stream);
// For the calls that cuThreadExchangeStreamCaptureMode's contract calls potentially unsafe.
void refuse_if_unsafe();

// ---- Memory ----

void* reach(const void* address, size_t bytes);

}  // namespace stand_in

// A definition that differs from the port's declaration does not compile.
namespace stand_in {
extern "C" {
#define STAND_IN_DECLARE(name, suffix, parameters) \
  [[gnu::visibility("default")]] Result name##suffix parameters;
RONDO_CUDA_FUNCTIONS(STAND_IN_DECLARE)
RONDO_CUDA_MORE_FUNCTIONS(STAND_IN_DECLARE)
#undef STAND_IN_DECLARE
}
}  // namespace stand_in
