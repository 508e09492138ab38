// A host's child: one chip worker behind a mailbox.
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
  while (platform::parent_process_id() == reinterpret_cast<uintptr_t>(parent))
    platform::nap(kGapNs);
  platform::end_process(0);
}

class ChipServer {
 public:
  ChipServer(std::span<std::byte> shared, Mailbox& mailbox, platform::Handle doorbell)
      : shared_(shared), mailbox_(mailbox), doorbell_(doorbell) {}

  bool start(bool is_forked) {
    ChildSetup setup;
    setup.read(WordReader(mailbox_.order));
    is_crowded_ = setup.is_crowded;
    platform::confine_to_processors(setup.processors);
    if (is_forked) {
      runner_.refuse_lost_writes(shared_);
      platform::limit_inherited_thread_pools();
      setup.options.on_thread = [](void* /*context*/, uint32_t /*core*/, int32_t starting) {
        if (starting != 0) platform::limit_inherited_thread_pools();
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
      if (is_crowded_) platform::yield_processor();
      for (int looks = 0; looks < kLooksBetweenClocks && !is_crowded_ && !has_order(); ++looks)
        relax();
      if (has_order()) break;
      if (began_ns == 0) began_ns = platform::now_ns();
      if (platform::now_ns() - began_ns < kSpinNs) continue;
      mailbox_.child_sleeps.store(1);
      if (!has_order()) platform::sleep_on_shared(mailbox_.order_count, answered_);
      mailbox_.child_sleeps.store(0);
    }
    order_.read(mailbox_.order);
  }

  // The reply is written in one go, since the parent's polling takes the line away each time.
  void answer() {
    std::memcpy(&mailbox_.reply, &reply_, reply_bytes(reply_));
    mailbox_.reply_count.store(++answered_);
    if (mailbox_.wants_doorbell.load() != 0 && mailbox_.wants_doorbell.exchange(0) != 0)
      platform::ring(doorbell_);
  }

  std::span<std::byte> shared_;
  Mailbox& mailbox_;
  platform::Handle doorbell_;
  bool is_crowded_ = false;
  uint32_t answered_ = 0;
  OrderRunner runner_{platform::system_allocator()};
  Reply reply_{};
  ReceivedOrder order_;
};

}  // namespace

void serve_as_chip(std::span<std::byte> shared, uint64_t mailbox_offset, platform::Handle doorbell,
                   bool is_forked) {
  platform::disregard_interrupts();
  // Not on the stack, which after a fork is that of whichever thread made the run.
  const Allocator allocator = platform::system_allocator();
  auto* server = allocator.create<ChipServer>(
      shared, *reinterpret_cast<Mailbox*>(shared.data() + mailbox_offset), doorbell);
  const bool has_started = server != nullptr && server->start(is_forked);
  if (has_started) server->serve();
  allocator.destroy(server);
  (void)std::fflush(nullptr);
  platform::end_process(has_started ? 0 : 1);
}

}  // namespace rondo
