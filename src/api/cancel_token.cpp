#include "scheduler/run_state.h"

rondo_status rondo_cancel_token_create(rondo_cancel_token** out) {
  if (out == nullptr) return RONDO_INVALID_ARGUMENT;
  *out = rondo::platform::system_allocator().create<rondo_cancel_token>();
  return *out != nullptr ? RONDO_OK : RONDO_OUT_OF_MEMORY;
}

void rondo_cancel_token_trigger(rondo_cancel_token* token) {
  if (token != nullptr) token->triggered.fetch_add(1, std::memory_order_relaxed);
}

void rondo_cancel_token_destroy(rondo_cancel_token* token) { rondo::release(token); }
