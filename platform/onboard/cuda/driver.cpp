#include "onboard/cuda/driver.h"

#include "base/mutex.h"
#include "loader.h"
#include "onboard/spawn.h"

namespace rondo::platform::cuda {

Driver driver;

namespace {

Mutex loading;
bool is_loaded = false;  // Guarded by `loading`.
// 1 + the epoch of the process that has or is loading the driver, else 0. It is set before the lock
// is taken, so that a child forked meanwhile does not wait for a thread that it lacks.
std::atomic<uint32_t> loader_epoch{0};

Status load_driver(rondo_error* error) {
  void* library = nullptr;
  RONDO_TRY(open_driver_library(&library, error));
  const char* missing = nullptr;
  const auto find = [&]<class Function>(Function& function, const char* symbol) {
    function = reinterpret_cast<Function>(find_symbol(library, symbol));
    if (function == nullptr) missing = symbol;
  };
#define RONDO_CUDA_FIND(name, suffix, parameters) find(driver.name, #name #suffix);
  RONDO_CUDA_FUNCTIONS(RONDO_CUDA_FIND)
#undef RONDO_CUDA_FIND
  if (missing == nullptr) return RONDO_OK;
  close_library(library);
  return fail(error, RONDO_UNSUPPORTED,
              "the CUDA driver is too old: it lacks %s, and Rondo needs one for CUDA 12 or later",
              missing);
}

}  // namespace

bool is_inherited() {
  const uint32_t epoch = loader_epoch.load();
  return epoch != 0 && epoch != process_epoch() + 1;
}

Status count_devices(uint32_t& count, rondo_error* error) {
  if (!count_forks()) return fail(error, RONDO_OUT_OF_MEMORY, "no memory to watch for forks");
  if (is_inherited()) {
    return fail(error, RONDO_UNSUPPORTED,
                "CUDA cannot be used in a process that was forked after its parent used it; fork "
                "earlier, or spawn the process");
  }
  {
    loader_epoch.store(process_epoch() + 1);
    const Lock lock(loading);
    const Status status = is_loaded ? RONDO_OK : load_driver(error);
    is_loaded = status == RONDO_OK;
    loader_epoch.store(is_loaded ? process_epoch() + 1 : 0);
    RONDO_TRY(status);
  }
  const SignalsBlocked blocked;
  int found = 0;
  Result result = driver.cuInit(0);
  if (result == kSuccess) result = driver.cuDeviceGetCount(&found);
  if (result == kSuccess && found == 0) result = kNoDevice;
  count = static_cast<uint32_t>(found);
  return check(result, "find a GPU", error);
}

Status refused(Result result, const char* action, rondo_error* error) {
  const char* name = nullptr;
  const char* words = nullptr;
  if (driver.cuGetErrorName(result, &name) != kSuccess) name = "an unknown error";
  if (driver.cuGetErrorString(result, &words) != kSuccess) words = "no description";
  Status status = RONDO_DEVICE_FAILED;
  if (result == kOutOfMemory) status = RONDO_OUT_OF_MEMORY;
  if (result == kNoDevice || result == kStubLibrary) status = RONDO_NOT_FOUND;
  return fail(error, status, "CUDA could not %s: %s (%d, %s)", action, name, result, words);
}

Pointer describe_pointer(Address address) {
  Pointer pointer;
  int attributes[] = {kPointerType, kPointerBuffer, kPointerIsManaged, kPointerOrdinal};
  void* answers[] = {&pointer.memory_type, &pointer.buffer, &pointer.is_managed, &pointer.ordinal};
  if (driver.cuPointerGetAttributes(4, attributes, answers, address) != kSuccess) return {};
  pointer.is_answered = true;
  return pointer;
}

}  // namespace rondo::platform::cuda
