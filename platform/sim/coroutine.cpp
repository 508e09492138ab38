#include "sim/coroutine.h"

#include "onboard/spawn.h"
#include "platform.h"

namespace rondo::sim {

int Coroutine::prepare(void (*body)(void*), void* context) {
  if (thread_id() != 0) return 0;
  body_ = body;
  context_ = context;
  const auto live = [](void* pointer) -> void* {
    Coroutine& self = *static_cast<Coroutine*>(pointer);
    pthread_setname_np(pthread_self(), "rondo-gang");
    for (self.await_change_from(kWithResumer); self.baton_.load() != kStopping;
         self.await_change_from(kWithResumer)) {
      self.body_(self.context_);
      self.pass(kWithResumer);
    }
    return nullptr;
  };
  const int failure = platform::spawn(thread_, live, this);
  if (failure == 0) thread_id_.store(static_cast<uintptr_t>(thread_));
  return failure;
}

bool Coroutine::resume() {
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
  pthread_join(thread_, nullptr);
}

void Coroutine::pass(Baton to) {
  baton_.store(to);
  platform::wake_all(baton_);
}

void Coroutine::await_change_from(Baton held) {
  while (baton_.load() == held) platform::sleep_on(baton_, held, platform::kForever);
}

}  // namespace rondo::sim
