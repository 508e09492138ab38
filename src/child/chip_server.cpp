// A host's child: one chip worker behind a mailbox.
#include <sched.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "child/order_runner.h"
#include "child/servers.h"
#include "hierarchical/mailbox.h"

namespace rondo {
namespace {

// A thread of its own, since the first may be stuck in a kernel. The kernel's parent-death signal
// would not do: it comes when the thread that made this process ends.
void outlive_nobody(void* parent) {
  constexpr uint64_t kGapNs = 200'000'000;
  while (static_cast<uintptr_t>(getppid()) == reinterpret_cast<uintptr_t>(parent))
    platform::nap(kGapNs);
  _exit(0);
}

// What Ctrl-C means is for the parent to say. A handler that does nothing ends with an exec, where
// a blocked or ignored signal would pass to the programs that kernels start.
void disregard_interrupts() {
  struct sigaction action {};
  if (sigaction(SIGINT, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
    action = {};
    action.sa_handler = [](int /*number*/) {};
    action.sa_flags = SA_RESTART;
    sigaction(SIGINT, &action, nullptr);
  }
  platform::set_blocked_signals(0);
}

class ChipServer {
 public:
  ChipServer(std::span<std::byte> shared, Mailbox& mailbox, int doorbell)
      : shared_(shared), mailbox_(mailbox), doorbell_(doorbell) {}

  bool start(const ThreadPools* inherited) {
    ChildSetup setup;
    setup.read(WordReader(mailbox_.order));
    is_crowded_ = setup.is_crowded;
    platform::confine_to_processors(setup.processors);
    if (inherited != nullptr) {
      inherited->limit();
      setup.options.thread_context = const_cast<ThreadPools*>(inherited);
      setup.options.on_thread = [](void* pools, uint32_t /*core*/, int32_t starting) {
        if (starting != 0) static_cast<const ThreadPools*>(pools)->limit();
      };
    }
    static platform::Thread watchdog;
    if (platform::start_thread(watchdog, "rondo-watchdog", outlive_nobody,
                               reinterpret_cast<void*>(static_cast<uintptr_t>(setup.parent)))) {
      runner_.start(setup.options, &reply_.error);
    } else {
      fail(&reply_.error, RONDO_OUT_OF_MEMORY, "the system refused a thread to watch the parent");
    }
    answer();
    return reply_.error.status == RONDO_OK;
  }

  void serve() {
    for (await_order(); order_.kind == OrderKind::kRun; await_order()) {
      for (rondo_tensor& view : std::span(order_.views, order_.args.tensor_count)) {
        view.data = shared_.data() + address_of(view);
        view.space = 0;
      }
      if (order_.definition != nullptr) mailbox_.is_loading.store(1, std::memory_order_relaxed);
      const bool is_bound = runner_.bind(order_, reply_);
      if (order_.definition != nullptr) mailbox_.is_loading.store(0, std::memory_order_relaxed);
      if (is_bound) runner_.run(order_, mailbox_.token, reply_);
      answer();
    }
  }

 private:
  // See Mailbox for the ordering.
  [[nodiscard]] bool has_order() const { return mailbox_.order_count.load() != answered_; }

  void await_order() {
    constexpr uint64_t kSpinNs = 50'000;
    constexpr int kLooksBetweenClocks = 32;
    for (uint64_t began_ns = 0; !has_order();) {
      if (is_crowded_) sched_yield();
      for (int looks = 0; looks < kLooksBetweenClocks && !is_crowded_ && !has_order(); ++looks)
        relax();
      if (has_order()) break;
      if (began_ns == 0) began_ns = platform::now_ns();
      if (platform::now_ns() - began_ns < kSpinNs) continue;
      mailbox_.child_sleeps.store(1);
      if (!has_order()) sleep_on_shared(mailbox_.order_count, answered_);
      mailbox_.child_sleeps.store(0);
    }
    order_.read(mailbox_.order);
  }

  // The reply is written in one go, since the parent's polling takes the line away each time.
  void answer() {
    std::memcpy(&mailbox_.reply, &reply_, reply_bytes(reply_));
    mailbox_.reply_count.store(++answered_);
    if (mailbox_.wants_doorbell.load() != 0 && mailbox_.wants_doorbell.exchange(0) != 0)
      ring(doorbell_);
  }

  std::span<std::byte> shared_;
  Mailbox& mailbox_;
  int doorbell_;
  bool is_crowded_ = false;
  uint32_t answered_ = 0;
  OrderRunner runner_{platform::system_allocator()};
  Reply reply_{};
  ReceivedOrder order_;
};

}  // namespace

void serve_as_chip(std::span<std::byte> shared, uint64_t mailbox_offset, int doorbell,
                   const ThreadPools* inherited) {
  disregard_interrupts();
  // Not on the stack, which after a fork is that of whichever thread made the run.
  const Allocator allocator = platform::system_allocator();
  auto* server = allocator.create<ChipServer>(
      shared, *reinterpret_cast<Mailbox*>(shared.data() + mailbox_offset), doorbell);
  const bool has_started = server != nullptr && server->start(inherited);
  if (has_started) server->serve();
  allocator.destroy(server);
  (void)std::fflush(nullptr);
  _exit(has_started ? 0 : 1);  // After a fork, the exit handlers are the parent's.
}

}  // namespace rondo
