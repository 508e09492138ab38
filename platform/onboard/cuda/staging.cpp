#include "onboard/cuda/staging.h"

namespace rondo::platform::cuda {

Staging::~Staging() {
  while (blocks_ != nullptr) allocator_.destroy(std::exchange(blocks_, blocks_->next));
}

Result Staging::buffer(std::byte*& out) {
  if (buffer_ == nullptr) {
    const CaptureMode relaxed;
    void* memory = nullptr;
    RONDO_CUDA_TRY(driver.cuMemHostAlloc(&memory, kStagingBytes, kPortable));
    buffer_ = memory;
  }
  out = static_cast<std::byte*>(buffer_);
  return kSuccess;
}

void Staging::free_buffer() {
  if (buffer_ != nullptr) driver.cuMemFreeHost(std::exchange(buffer_, nullptr));
}

bool Staging::add_jobs() {
  auto* block = allocator_.create<JobBlock>();
  if (block == nullptr) return false;
  block->next = std::exchange(blocks_, block);
  for (Job& job : block->jobs) {
    if (newest_ == nullptr) newest_ = &job;
    job.next = newest_->next == nullptr ? &job : newest_->next;
    newest_->next = &job;
  }
  return true;
}

Result Staging::copy_on_host(Stream stream, const StridedCopy& copy, Fault& fault) {
  // Acquire pairs with the release in run().
  if ((newest_ == nullptr || newest_->next->is_pending.load(std::memory_order_acquire)) &&
      !add_jobs())
    return kOutOfMemory;
  Job& job = *newest_->next;
  job.copy = copy;
  job.fault = &fault;
  job.is_pending.store(true, std::memory_order_release);  // Pairs with the acquire in run().
  const Result result = driver.cuLaunchHostFunc(stream, run, &job);
  if (result == kSuccess) {
    newest_ = &job;
  } else {
    job.is_pending.store(false);
  }
  return result;
}

void Staging::run(void* pointer) {
  Job& job = *static_cast<Job*>(pointer);
  (void)job.is_pending.load(std::memory_order_acquire);  // Pairs with copy_on_host()'s release.
  const Lock lock(job.fault->mutex);
  if (job.fault->result.load() == kSuccess) job.copy.run_on_host();
  job.is_pending.store(false, std::memory_order_release);  // Pairs with copy_on_host()'s acquire.
}

}  // namespace rondo::platform::cuda
