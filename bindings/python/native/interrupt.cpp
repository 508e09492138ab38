#include "interrupt.h"

#include <cerrno>

namespace rondo::python {
namespace {

bool interrupt_would_raise_here() {
  return imports.getsignal(SIGINT).is(imports.default_int_handler) &&
         nb::cast<unsigned long>(imports.main_thread().attr("ident")) ==
             PyThread_get_thread_ident();
}

}  // namespace

CancelOnInterrupt::CancelOnInterrupt(const rondo_api& api, rondo_cancel_token* token)
    : api_(api), token_(token) {
  if (!interrupt_would_raise_here()) return;
  is_active_ = true;
  outer_ = innermost_.load();
  innermost_.store(this);
  struct sigaction ours {};
  ours.sa_handler = handle;
  ours.sa_flags = SA_ONSTACK;
  sigaction(SIGINT, &ours, &replaced_);
}

CancelOnInterrupt::~CancelOnInterrupt() {
  if (!is_active_) return;
  struct sigaction found {};
  sigaction(SIGINT, &replaced_, &found);
  if (found.sa_handler != handle) sigaction(SIGINT, &found, nullptr);  // The run installed it.
  innermost_.store(outer_);
  while (handlers_running_.load() != 0) {
  }
}

void CancelOnInterrupt::handle(int signal) {
  const int saved = errno;
  ++handlers_running_;
  PyErr_SetInterruptEx(signal);  // First, so that it is pending when the run returns.
  for (const CancelOnInterrupt* guard = innermost_.load(); guard != nullptr; guard = guard->outer_)
    guard->api_.cancel_token_trigger(guard->token_);
  --handlers_running_;
  errno = saved;
}

}  // namespace rondo::python
