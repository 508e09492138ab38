#include "gpu.h"

#include <dlfcn.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace gpu {
namespace {

constexpr uint32_t kMostDevices = 3;

struct Kernels {
  Context context;
  Function mix, empty, fault;
};

Api api;
uint32_t device_ordinals[kMostDevices];
Kernels device_kernels[kMostDevices];

// What kernels.cu does, for the stand-in.
void mix_on_stand_in(const void* parameter) {
  mix_work work = *static_cast<const mix_work*>(parameter);
  for (int at = 0; at < work.view_count; ++at) {
    mix_view& view = work.views[at];
    if (mix_byte_count(&view) == 0) continue;
    long long below = 0;
    long long above = view.element_bytes;
    for (int dim = 0; dim < view.ndim; ++dim) {
      const long long bytes = (view.shape[dim] - 1) * view.strides[dim] * view.element_bytes;
      (bytes < 0 ? below : above) += std::abs(bytes);
    }
    view.data =
        static_cast<unsigned char*>(api.stand_in->reach(view.data - below, below + above)) + below;
  }
  mix_run(&work);
}

std::string kernel_image() {
  if (api.stand_in != nullptr) {
    api.stand_in->define_kernel("mix", mix_on_stand_in, sizeof(mix_work));
    api.stand_in->define_kernel(
        "empty", [](const void*) {}, sizeof(int));
    api.stand_in->define_kernel(
        "fault", [](const void*) { api.stand_in->reach(nullptr, 1); }, sizeof(void*));
    return "";
  }
  const char* path = std::getenv("RONDO_TEST_PTX");
  const std::ifstream file(path != nullptr ? path : "");
  if (!file) throw std::runtime_error("RONDO_TEST_PTX names no file; use tests/cuda/run");
  return (std::stringstream() << file.rdbuf()).str();
}

void load_kernels() {
  const std::string image = kernel_image();
  int count = 0;
  must(api.cuDeviceGetCount(&count));
  Context before = nullptr;
  must(api.cuCtxGetCurrent(&before));
  for (uint32_t device = 0; device < kMostDevices; ++device) {
    Kernels& kernels = device_kernels[device];
    int handle = 0;
    Module module = nullptr;
    device_ordinals[device] = device % count;
    must(api.cuDeviceGet(&handle, static_cast<int>(device_ordinals[device])));
    must(api.cuDevicePrimaryCtxRetain(&kernels.context, handle));
    must(api.cuCtxSetCurrent(kernels.context));
    must(api.cuModuleLoadData(&module, image.c_str()));
    must(api.cuModuleGetFunction(&kernels.mix, module, "mix"));
    must(api.cuModuleGetFunction(&kernels.empty, module, "empty"));
    must(api.cuModuleGetFunction(&kernels.fault, module, "fault"));
  }
  must(api.cuCtxSetCurrent(before));
}

bool load() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
#define GPU_FIND(name, suffix, parameters) \
  api.name = reinterpret_cast<decltype(api.name)>(dlsym(library, #name #suffix));
  RONDO_CUDA_FUNCTIONS(GPU_FIND)
  RONDO_CUDA_MORE_FUNCTIONS(GPU_FIND)
#undef GPU_FIND
  api.stand_in = static_cast<const stand_in::Control*>(dlsym(library, "rondo_stand_in"));
  must(api.cuInit(0));
  load_kernels();
  return true;
}

Result launch(Function Kernels::*kernel, void* stream, void* parameter, unsigned threads) {
  Context current = nullptr;
  if (const Result result = cu().cuCtxGetCurrent(&current)) return result;
  for (const Kernels& kernels : device_kernels) {
    if (kernels.context == current)
      return api.cuLaunchKernel(kernels.*kernel, 1, 1, 1, threads, 1, 1, 0,
                                static_cast<Stream>(stream), &parameter, nullptr);
  }
  return kInvalidContext;
}

}  // namespace

const Api& cu() {
  [[maybe_unused]] static const bool is_loaded = load();
  return api;
}

void must(Result result) {
  if (result == kSuccess) return;
  const char* name = nullptr;
  api.cuGetErrorName(result, &name);
  throw std::runtime_error(name != nullptr ? name : "an unknown CUDA error");
}

const uint32_t* ordinals() {
  cu();
  return device_ordinals;
}

Context context_of(uint32_t device) {
  cu();
  return device_kernels[device].context;
}

Result launch_mix(void* stream, const mix_work& work) {
  return launch(&Kernels::mix, stream, const_cast<mix_work*>(&work), 1);
}

Result launch_empty(void* stream, unsigned threads) {
  int unused = 0;
  return launch(&Kernels::empty, stream, &unused, threads);
}

Result launch_fault(void* stream) {
  void* nowhere = nullptr;
  return launch(&Kernels::fault, stream, static_cast<void*>(&nowhere), 1);
}

}  // namespace gpu
