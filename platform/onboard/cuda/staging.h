// The processor's share of a stream's copies.
//
// Given pageable memory, the driver may read it during the call, or wait for the stream. So such a
// copy goes through a pinned buffer, which a host function fills or empties when the stream comes
// to it. The stream's own order keeps one buffer's uses apart.
#pragma once

#include "base/mutex.h"
#include "onboard/cuda/driver.h"
#include "onboard/cuda/strided_copy.h"

namespace rondo::platform::cuda {

// Larger buffers spread a host function's delay over more bytes, but pin more memory.
constexpr uint64_t kStagingBytes = uint64_t{4} << 20;

// The error that has ended a device's context. The driver does not say that it waits for a host
// function which is under way, so each holds the lock while it copies.
struct Fault {
  Mutex mutex;
  std::atomic<Result> result{kSuccess};  // Changed under `mutex`.
};

class Staging {
 public:
  Staging() = default;
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  void use(const Allocator& allocator) { allocator_ = allocator; }

  // These two need a current context.
  Result buffer(std::byte*& out);
  void free_buffer();

  Result copy_on_host(Stream stream, const StridedCopy& copy, Fault& fault);

 private:
  struct Job {
    StridedCopy copy;
    Fault* fault;
    Job* next;
    std::atomic<bool> is_pending;
  };

  struct JobBlock {
    Job jobs[512];
    JobBlock* next;
  };

  static void run(void* pointer);
  bool add_jobs();

  Allocator allocator_;
  void* buffer_ = nullptr;
  JobBlock* blocks_ = nullptr;
  Job* newest_ = nullptr;  // The jobs form a ring, in which the oldest follows this one.
};

}  // namespace rondo::platform::cuda
