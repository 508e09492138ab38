#include "interrupt.h"

#include <dlfcn.h>
#include <pthread.h>

#include <cerrno>

namespace rondo::python {
namespace {

// A fork makes its thread the main one, so it forgets this.
std::atomic<unsigned long> main_thread_ident{0};

// Whether Ctrl-C is meant to stop what this thread is doing.
bool interrupt_stops_this_thread() {
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { main_thread_ident = 0; });
  if (main_thread_ident == 0)
    main_thread_ident = nb::cast<unsigned long>(imports.main_thread().attr("ident"));
  if (main_thread_ident != PyThread_get_thread_ident()) return false;
  const nb::object handler = imports.getsignal(SIGINT);
  return handler.is(imports.default_int_handler) ||
         nb::cast<bool>(imports.is_event_loops_handler(handler));
}

const void* file_of(void* function) {
  Dl_info info{};
  return dladdr(function, &info) != 0 ? info.dli_fbase : nullptr;
}

// As signal.signal leaves it. faulthandler's is in the same file, but restarts system calls.
bool is_pythons_own(const struct sigaction& action) {
  return (action.sa_flags & (SA_SIGINFO | SA_RESTART | SA_NODEFER | SA_RESETHAND)) == 0 &&
         file_of(reinterpret_cast<void*>(action.sa_handler)) ==
             file_of(reinterpret_cast<void*>(PyErr_SetInterruptEx));
}

}  // namespace

Cancellation::Cancellation(const rondo_api& api) : api_(api) {
  if (api_.cancel_token_create(&token_) != RONDO_OK) throw std::bad_alloc();
}

void Cancellation::trigger() {
  is_triggered_.store(true);
  api_.cancel_token_trigger(token_);
}

CancelOnInterrupt::CancelOnInterrupt(Cancellation& cancellation) : cancellation_(cancellation) {
  if (!interrupt_stops_this_thread()) return;
  is_active_ = true;
  outer_ = innermost_.load();
  innermost_.store(this);
  struct sigaction ours {};
  ours.sa_handler = handle;
  ours.sa_flags = SA_ONSTACK;
  sigaction(SIGINT, &ours, &replaced_);
  // Between runs ours does what Python's does, so it can stay, which saves a system call a run.
  restores_ = replaced_.sa_handler == handle ? (replaced_.sa_flags & SA_RESTART) != 0
                                             : !is_pythons_own(replaced_);
}

CancelOnInterrupt::~CancelOnInterrupt() {
  if (!is_active_) return;
  if (restores_) {
    struct sigaction found {};
    sigaction(SIGINT, &replaced_, &found);
    if (found.sa_handler != handle) sigaction(SIGINT, &found, nullptr);  // The run installed it.
  }
  innermost_.store(outer_);
  while (handlers_running_.load() != 0) {
  }
}

void CancelOnInterrupt::raise_if_interrupted() const {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  if (!was_interrupted_.load() || imports.getsignal(SIGINT).is(imports.default_int_handler)) return;
  PyErr_SetNone(PyExc_KeyboardInterrupt);
  throw nb::python_error();
}

void CancelOnInterrupt::handle(int signal) {
  const int saved = errno;
  ++handlers_running_;
  PyErr_SetInterruptEx(signal);  // First, so that it is pending when the run returns.
  for (CancelOnInterrupt* guard = innermost_.load(); guard != nullptr; guard = guard->outer_) {
    guard->was_interrupted_.store(true);
    guard->cancellation_.trigger();
  }
  --handlers_running_;
  errno = saved;
}

}  // namespace rondo::python
