// One run at a time, from its arguments to its result.
#pragma once

#include <mutex>

#include "arguments.h"
#include "interrupt.h"

namespace rondo::python {

class Launch {
 public:
  Launch(uintptr_t api, Devices devices);
  ~Launch();
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  // Returns each tensor's owner, which the caller keeps until the run has ended.
  nb::list prepare(const nb::tuple& values, bool is_python, nb::handle config, uintptr_t run_data,
                   nb::handle memory, uint64_t context_word);

  rondo_status run(uintptr_t callable);
  rondo_status start(uintptr_t callable);
  rondo_status wait(uint64_t patience_ns);
  // Calls a function, which waits a moment, until it returns True. Ctrl-C cancels the run
  // meanwhile.
  void wait_with(nb::handle function);
  // Has `function(status)` called as the run ends, on the runtime's thread. False if it has ended.
  // A run that is not started must be given one beforehand.
  bool notify(nb::object function);
  std::vector<nb::object> take_listeners();
  void cancel() { cancellation_.trigger(); }

  [[nodiscard]] nb::bytes stats() const {
    const nb::ft_lock_guard lock(mutex_);
    return nb::bytes(&stats_, sizeof stats_);
  }
  [[nodiscard]] nb::bytes error() const {
    const nb::ft_lock_guard lock(mutex_);
    return nb::bytes(&error_, sizeof error_);
  }
  [[nodiscard]] bool is_cancelled() const { return cancellation_.is_triggered(); }
  [[nodiscard]] bool is_started() const { return started_ != nullptr; }
  [[nodiscard]] bool has_ended() const {
    const nb::ft_lock_guard lock(mutex_);
    return holds_result();
  }
  [[nodiscard]] bool recorded() const {
    const nb::ft_lock_guard lock(mutex_);
    return stats_.recorded != 0;
  }

 private:
  // A wait that is refused leaves the stats zeroed.
  [[nodiscard]] bool holds_result() const { return stats_.resolved.ring_task_window[0] != 0; }

  template <class Call>
  rondo_status block(Call call);
  static void on_done(void* launch, rondo_status how);

  const rondo_api& api_;
  Devices devices_;
  Cancellation cancellation_;
  rondo_run* started_ = nullptr;
  Arguments arguments_;
  rondo_call_config config_{};
  mutable nb::ft_mutex mutex_;  // Guards the next two where there is no GIL.
  rondo_run_stats stats_{};
  rondo_error error_{};
  std::mutex listeners_mutex_;  // Guards the next two. Nothing waits for the GIL under it.
  std::vector<nb::object> listeners_;
  bool is_done_ = false;
};

}  // namespace rondo::python
