// The tests' own way to the driver, real or stand-in, and their kernels.
#pragma once

#include <vector>

#include "devices/mix.h"
#include "more_declarations.h"
#include "stand_in/control.h"

namespace gpu {

using namespace rondo::platform::cuda;

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define GPU_POINTER(name, suffix, parameters) Result(*name) parameters;
  RONDO_CUDA_FUNCTIONS(GPU_POINTER)
  RONDO_CUDA_MORE_FUNCTIONS(GPU_POINTER)
#undef GPU_POINTER
  const stand_in::Control* stand_in;  // Null with a real driver.
};

// The first call loads the driver, and on each GPU the kernels from the file RONDO_TEST_PTX.
const Api& cu();
void must(Result result);  // Throws unless it is a success.

// For a worker of up to three devices. With fewer GPUs than that, they repeat.
const uint32_t* ordinals();
Context context_of(uint32_t device);

// These launch in the current context.
Result launch_mix(void* stream, const mix_work& work);
Result launch_empty(void* stream, unsigned threads = 1);
Result launch_fault(void* stream);

// Makes a device's context current for its lifetime.
class On {
 public:
  explicit On(uint32_t device) {
    must(cu().cuCtxGetCurrent(&before_));
    must(cu().cuCtxSetCurrent(context_of(device)));
  }
  On(const On&) = delete;
  ~On() { cu().cuCtxSetCurrent(before_); }

 private:
  Context before_ = nullptr;
};

// A stream of the caller's.
class OwnStream {
 public:
  explicit OwnStream(uint32_t device = 0, unsigned flags = kNonBlocking) {
    const On on(device);
    must(cu().cuStreamCreate(&stream_, flags));
  }
  OwnStream(const OwnStream&) = delete;
  ~OwnStream() { cu().cuStreamDestroy(stream_); }

  operator Stream() const { return stream_; }

 private:
  Stream stream_ = nullptr;
};

// Gives the stand-in these settings for its lifetime.
class Pretend {
 public:
  explicit Pretend(const stand_in::Settings& settings = {}) { cu().stand_in->configure(settings); }
  Pretend(const Pretend&) = delete;
  ~Pretend() { cu().stand_in->configure({}); }
};

inline stand_in::Counts counts() { return cu().stand_in->counts(); }
inline uint64_t calls_of(const char* symbol) { return cu().stand_in->calls_of(symbol); }
inline Address address(const void* pointer) { return reinterpret_cast<Address>(pointer); }

}  // namespace gpu
