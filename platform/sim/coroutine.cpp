#include "sim/coroutine.h"

#include "onboard/caller.h"

namespace rondo::sim {

int Coroutine::prepare(void (*body)(void*), void* context, const platform::ThreadOptions& options,
                       uint32_t core) {
  if (thread_id() != 0) return 0;
  body_ = body;
  context_ = context;
  options_ = options;
  core_ = core;
  const auto live = [](void* pointer) -> void* {
    Coroutine& self = *static_cast<Coroutine*>(pointer);
    platform::name_this_thread("rondo-gang");
    self.options_.announce(self.core_, true);
    for (self.await_change_from(kWithResumer); self.baton_.load() != kStopping;
         self.await_change_from(kWithResumer)) {
      platform::act_as(self.resumer_);
      self.body_(self.context_);
      platform::block_own_signals();
      self.pass(kWithResumer);
    }
    self.options_.announce(self.core_, false);
    return nullptr;
  };
  const int failure = platform::spawn(thread_, live, this, options.stack_bytes);
  if (failure == 0) thread_id_.store(thread_.id);
  return failure;
}

bool Coroutine::resume() {
  if (!is_paused_) resumer_ = platform::describe_caller();
  is_paused_ = false;
  pass(kWithBody);
  await_change_from(kWithBody);
  return !is_paused_;
}

void Coroutine::pause() {
  is_paused_ = true;
  pass(kWithResumer);
  await_change_from(kWithResumer);
}

void Coroutine::stop() {
  if (thread_id() == 0) return;
  pass(kStopping);
  platform::join(thread_);
}

void Coroutine::pass(Baton to) {
  baton_.store(to);
  platform::wake_all(baton_);
}

void Coroutine::await_change_from(Baton held) {
  while (baton_.load() == held) platform::sleep_on(baton_, held, platform::kForever);
}

}  // namespace rondo::sim
