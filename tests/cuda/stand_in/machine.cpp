// Starting up, devices, contexts, kernels, and the tests' controls.
#include "stand_in/machine.h"

#include <pthread.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace stand_in {
namespace {

bool is_forked = false;
thread_local Context current = nullptr;
thread_local const char* entered = "";

// There are three devices, unless the variable lists others as it does for a real driver.
int visible_device_count() {
  const char* list = std::getenv("CUDA_VISIBLE_DEVICES");
  if (list == nullptr) return 3;
  return *list == '\0' ? 0 : 1 + static_cast<int>(std::count(list, list + std::strlen(list), ','));
}

void inject_failure(const char* symbol) {
  Machine& m = machine();
  const uint64_t of_all = ++m.counts.calls;
  const uint64_t of_symbol = ++m.calls_by_symbol[symbol];
  const char* chosen = m.settings.failing_symbol;
  if (chosen != nullptr && std::strcmp(chosen, symbol) != 0) return;
  if ((chosen != nullptr ? of_symbol : of_all) != m.settings.failing_call) return;
  ++m.counts.injected_failures;
  throw Refusal{m.settings.failure};
}

// As when a primary context loses its last reference. Whatever it still has was leaked.
void reset(ContextObject& context) {
  Machine& m = machine();
  const auto is_its = [&](const auto& entry) { return entry.second->context == &context; };
  require(std::none_of(m.streams.begin(), m.streams.end(), is_its) &&
              std::none_of(m.events.begin(), m.events.end(), is_its) &&
              std::none_of(m.executables.begin(), m.executables.end(), is_its) &&
              std::none_of(m.blocks.begin(), m.blocks.end(),
                           [&](const auto& entry) { return entry.second.context == &context; }),
          kIllegalState, "a context's streams, events, graphs and memory go before it does");
  context.fault = kSuccess;
}

void launch(Stream handle, Kernel kernel, const void* parameter, size_t bytes) {
  StreamObject& stream = find_stream(handle);
  require(stream.context == current_context(), kInvalidHandle,
          "a kernel goes on a stream of the current context");
  std::vector<uint64_t> copy(bytes / 8 + 1);
  std::memcpy(copy.data(), parameter, bytes);
  enqueue(stream, {kKernelNode, [kernel, copy] { kernel(copy.data()); }});
}

template <class Action>
auto locked(Action action) {
  const std::lock_guard lock(machine().mutex);
  return action(machine());
}

}  // namespace

Machine& machine() {
  static auto* const one = new Machine;
  return *one;
}

void require(bool condition, Result result, const char* rule) {
  if (condition) return;
  if (machine().settings.tolerates_misuse) throw Refusal{result};
  std::fprintf(stderr, "The stand-in driver refuses %s: %s.\n", entered, rule);
  std::abort();
}

Result enter(const char* symbol, const std::function<void()>& body) {
  entered = symbol;
  try {
    require(!is_forked, kNotInitialized, "a forked child cannot use the driver");
    const std::lock_guard lock(machine().mutex);
    require(executing_context() == nullptr, kNotPermitted, "a host function makes no CUDA call");
    require(machine().is_started || std::strcmp(symbol, "cuInit") == 0, kNotInitialized,
            "cuInit comes first");
    inject_failure(symbol);
    body();
    return kSuccess;
  } catch (const Refusal& refusal) {
    return refusal.result;
  }
}

Context current_context() {
  require(current != nullptr && current->reference_count > 0, kInvalidContext,
          "a context must be current");
  return current;
}

Context healthy(Context context) {
  if (context->fault != kSuccess) throw Refusal{context->fault};
  return context;
}

Context context_of_device(int device) {
  const auto ordinal = static_cast<size_t>(device);
  require(ordinal < machine().contexts.size(), kInvalidDevice, "a device comes from cuDeviceGet");
  return machine().contexts[ordinal].get();
}

Result cuInit(unsigned flags) {
  return enter(__func__, [&] {
    Machine& m = machine();
    require(flags == 0, kInvalidValue, "the flags are 0");
    if (m.is_started) return;
    if (visible_device_count() == 0) throw Refusal{kNoDevice};
    for (int ordinal = 0; ordinal < visible_device_count(); ++ordinal) {
      Context context = m.contexts.emplace_back(std::make_unique<ContextObject>()).get();
      context->ordinal = ordinal;
      context->default_stream.context = context;
    }
    pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
    start_executing();
    m.is_started = true;
  });
}

Result cuGetErrorName(Result result, const char** name) {
  *name = nullptr;
#define STAND_IN_NAME(ours, value, theirs) \
  if (result == (value) && std::string_view(#theirs).starts_with("CUDA_")) *name = #theirs;
  RONDO_CUDA_CONSTANTS(STAND_IN_NAME)
  RONDO_CUDA_MORE_CONSTANTS(STAND_IN_NAME)
#undef STAND_IN_NAME
  return *name != nullptr ? kSuccess : kInvalidValue;
}

Result cuGetErrorString(Result result, const char** words) {
  const Result known = cuGetErrorName(result, words);
  if (known == kSuccess) *words = "from the stand-in driver";
  return known;
}

Result cuDeviceGetCount(int* count) {
  return enter(__func__, [&] { *count = static_cast<int>(machine().contexts.size()); });
}

Result cuDeviceGet(int* device, int ordinal) {
  return enter(__func__, [&] { *device = context_of_device(ordinal)->ordinal; });
}

Result cuDeviceGetName(char* name, int length, int device) {
  return enter(__func__, [&] {
    std::snprintf(name, length, "Stand-in GPU %d", context_of_device(device)->ordinal);
  });
}

Result cuDeviceGetAttribute(int* value, int attribute, int device) {
  return enter(__func__, [&] {
    context_of_device(device);
    require(attribute == kMaxPitch || attribute == kMultiprocessors, kInvalidValue,
            "the stand-in knows only two attributes");
    *value = attribute == kMaxPitch ? machine().settings.max_pitch : 4;
  });
}

Result cuDeviceTotalMem_v2(size_t* bytes, int device) {
  return enter(__func__, [&] {
    context_of_device(device);
    *bytes = machine().settings.memory_bytes;
  });
}

Result cuDevicePrimaryCtxRetain(Context* context, int device) {
  return enter(__func__, [&] { ++(*context = context_of_device(device))->reference_count; });
}

Result cuDevicePrimaryCtxRelease_v2(int device) {
  return enter(__func__, [&] {
    ContextObject& context = *context_of_device(device);
    require(context.reference_count > 0, kInvalidContext, "a release follows a retain");
    if (--context.reference_count == 0) reset(context);
  });
}

Result cuCtxGetCurrent(Context* context) {
  return enter(__func__, [&] { *context = current; });
}

Result cuCtxGetDevice(int* device) {
  return enter(__func__, [&] { *device = current_context()->ordinal; });
}

Result cuCtxSetCurrent(Context context) {
  return enter(__func__, [&] { current = context; });
}

Result cuCtxEnablePeerAccess(Context peer, unsigned flags) {
  return enter(__func__, [&] {
    require(peer != current_context() && flags == 0, kInvalidContext, "a peer is another context");
  });
}

Result cuModuleLoadData(Module* module, const void* /*image*/) {
  return enter(__func__, [&] {
    *module = add(machine().modules, {healthy(current_context()), machine().kernels});
  });
}

Result cuModuleUnload(Module module) {
  return enter(__func__, [&] { machine().modules.erase(&find(machine().modules, module)); });
}

Result cuModuleGetFunction(Function* function, Module module, const char* name) {
  return enter(__func__, [&] {
    auto& functions = find(machine().modules, module).functions;
    if (!functions.contains(name)) throw Refusal{kNotFound};
    *function = &functions.at(name);
  });
}

Result cuLaunchKernel(Function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                      unsigned block_x, unsigned block_y, unsigned block_z, unsigned /*shared*/,
                      Stream stream, void** parameters, void** /*extra*/) {
  return enter(__func__, [&] {
    bool is_loaded_here = false;
    for (const auto& [module, owner] : machine().modules) {
      for (const auto& [name, each] : module->functions)
        is_loaded_here |= &each == function && module->context == current_context();
    }
    require(is_loaded_here, kInvalidHandle, "a function belongs to the current context");
    const uint64_t threads = uint64_t{block_x} * block_y * block_z;
    if (grid_x == 0 || grid_y == 0 || grid_z == 0 || threads == 0 || threads > 1024)
      throw Refusal{kInvalidValue};
    launch(stream, function->kernel, parameters[0], function->parameter_bytes);
  });
}

}  // namespace stand_in

const stand_in::Control rondo_stand_in = {
    .configure =
        [](const stand_in::Settings& settings) {
          stand_in::locked([&](stand_in::Machine& m) {
            m.settings = settings;
            m.counts = {};
            m.calls_by_symbol.clear();
            m.has_work.notify_all();
          });
        },
    .hold =
        [](bool all, bool kernels) {
          stand_in::locked([&](stand_in::Machine& m) {
            m.settings.holds_all = all;
            m.settings.holds_kernels = kernels;
            m.has_work.notify_all();
          });
        },
    .counts =
        [] {
          return stand_in::locked([](const stand_in::Machine& m) {
            stand_in::Counts counts = m.counts;
            counts.objects = m.streams.size() + m.events.size() + m.blocks.size() +
                             m.graphs.size() + m.executables.size();
            for (const auto& context : m.contexts) counts.objects += context->reference_count;
            return counts;
          });
        },
    .calls_of =
        [](const char* symbol) {
          return stand_in::locked([&](stand_in::Machine& m) { return m.calls_by_symbol[symbol]; });
        },
    .clear_faults =
        [] {
          stand_in::locked([](const stand_in::Machine& m) {
            for (const auto& context : m.contexts) context->fault = stand_in::kSuccess;
          });
        },
    .define_kernel =
        [](const char* name, stand_in::Kernel kernel, size_t bytes) {
          stand_in::locked([&](stand_in::Machine& m) { m.kernels[name] = {kernel, bytes}; });
        },
    .launch =
        [](void* stream, stand_in::Kernel kernel, const void* parameter, size_t bytes) {
          return stand_in::enter("cuLaunchKernel", [&] {
            stand_in::launch(static_cast<stand_in::Stream>(stream), kernel, parameter, bytes);
          });
        },
    .reach = stand_in::reach,
};
