// NVIDIA's driver, which is loaded at first use and then stays.
#pragma once

#include "onboard/caller.h"
#include "onboard/cuda/declarations.h"
#include "platform.h"

namespace rondo::platform::cuda {

struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define RONDO_CUDA_POINTER(name, suffix, parameters) Result(*name) parameters;
  RONDO_CUDA_FUNCTIONS(RONDO_CUDA_POINTER)
#undef RONDO_CUDA_POINTER
};

extern Driver driver;  // Filled once count_devices() has succeeded.

// Loads and starts the driver. It fails if there is no device. Any thread.
Status count_devices(uint32_t& count, rondo_error* error);

// Whether this process was forked from one that used the driver. No call may then reach it.
bool is_inherited();

// Says what could not be done, and the driver's name and words for the cause.
[[gnu::cold]] Status refused(Result result, const char* action, rondo_error* error);

inline Status check(Result result, const char* action, rondo_error* error) {
  return result == kSuccess ? RONDO_OK : refused(result, action, error);
}

// Makes a context current for its own lifetime. Most threads have the right one already, and pay
// only for the question.
class CurrentContext {
 public:
  explicit CurrentContext(Context context) {
    result_ = driver.cuCtxGetCurrent(&before_);
    must_restore_ = result_ == kSuccess && before_ != context;
    if (must_restore_) result_ = driver.cuCtxSetCurrent(context);
  }
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext() {
    if (must_restore_) driver.cuCtxSetCurrent(before_);
  }

  [[nodiscard]] Result result() const { return result_; }
  void expect_change() { must_restore_ = true; }  // Users' code may choose another device.

 private:
  Context before_ = nullptr;
  Result result_;
  bool must_restore_;
};

// While any thread of the process captures a graph in CUDA's default mode, an allocation, a query
// or a wait on another thread fails and ruins that capture, unless its thread is in another mode.
class CaptureMode {
 public:
  explicit CaptureMode(int mode = kRelaxedMode) : other_(mode) { exchange(); }
  CaptureMode(const CaptureMode&) = delete;
  CaptureMode& operator=(const CaptureMode&) = delete;
  ~CaptureMode() { exchange(); }

 private:
  void exchange() { driver.cuThreadExchangeStreamCaptureMode(&other_); }

  int other_;
};

// Threads that the driver starts meanwhile will not take the application's signals.
class SignalsBlocked {
 public:
  SignalsBlocked() = default;
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { set_blocked_signals(before_); }

 private:
  uint64_t before_ = block_own_signals();
};

// What the driver knows of an address. Ordinary memory has the type 0.
struct Pointer {
  unsigned memory_type = 0;
  unsigned long long buffer = 0;
  unsigned is_managed = 0;
  int ordinal = 0;
  bool is_answered = false;
};

Pointer describe_pointer(Address address);

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

// These two differ between systems.
Status open_driver_library(void** out, rondo_error* error);
void sharpen_naps();  // Lets this thread's naps end within microseconds of their time.

}  // namespace rondo::platform::cuda

#define RONDO_CUDA_TRY(call)                                     \
  do {                                                           \
    const ::rondo::platform::cuda::Result rondo_result = (call); \
    if (rondo_result != 0) [[unlikely]]                          \
      return rondo_result;                                       \
  } while (false)
