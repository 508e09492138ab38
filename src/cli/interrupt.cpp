#include "cli/interrupt.h"

#include <atomic>
#include <new>

#include "cli/failure.h"
#include "cli/system.h"

namespace rondo::cli {
namespace {

// Never destroyed, since a signal may arrive until the process ends.
rondo_cancel_token* token = nullptr;
std::atomic<int> caught_signal{0};

void on_signal(int number) {
  caught_signal = number;
  rondo_cancel_token_trigger(token);
}

}  // namespace

rondo_cancel_token* catch_interrupts() {
  if (token != nullptr) return token;
  if (rondo_cancel_token_create(&token) != RONDO_OK) throw std::bad_alloc();
  handle_interrupts_once(on_signal);
  return token;
}

void throw_if_interrupted() {
  if (caught_signal == 0) return;
  throw Failure(kSignalled + caught_signal,
                "interrupted: the run was cancelled, and nothing written");
}

}  // namespace rondo::cli
