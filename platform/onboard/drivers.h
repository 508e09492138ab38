// The threads that stand in for the callers of asynchronous runs.
#pragma once

#include "onboard/affinity.h"
#include "onboard/spawn.h"

namespace rondo::platform {

// One thread at a time may use it.
class Drivers {
 public:
  // They run on `processors`, unless that is null. All three last until they have been joined.
  Status start(const Allocator& allocator, const ThreadOptions& options,
               const ProcessorMask* processors, void (*body)(void*), void* context) {
    auto* const driver = first_.body == nullptr ? &first_ : allocator.create<Driver>();
    if (driver == nullptr) return RONDO_OUT_OF_MEMORY;
    *driver = {nullptr, &options, processors, body, context, {}};
    if (spawn(driver->thread, run, driver, options.stack_bytes) == 0) {
      if (driver != &first_) driver->next = std::exchange(first_.next, driver);
      return RONDO_OK;
    }
    driver->body = nullptr;
    if (driver != &first_) allocator.destroy(driver);
    return RONDO_OUT_OF_MEMORY;
  }

  void join_all() const {
    for (const Driver* driver = &first_; driver != nullptr; driver = driver->next) {
      if (driver->body != nullptr) join(driver->thread);
    }
  }

  void forget_all(const Allocator& allocator) {
    while (first_.next != nullptr) allocator.destroy(std::exchange(first_.next, first_.next->next));
  }

 private:
  struct Driver {
    Driver* next = nullptr;
    const ThreadOptions* options = nullptr;
    const ProcessorMask* processors = nullptr;
    void (*body)(void*) = nullptr;
    void* context = nullptr;
    SystemThread thread;
  };

  static void* run(void* pointer) {
    const Driver& self = *static_cast<Driver*>(pointer);
    name_this_thread("rondo-driver");
    if (self.processors != nullptr) move_thread(*self.processors);
    self.options->announce(0, true);
    self.body(self.context);
    self.options->announce(0, false);
    return nullptr;
  }

  Driver first_;  // It takes nothing from the allocator, so rondo_worker_bytes_needed() holds.
};

}  // namespace rondo::platform
