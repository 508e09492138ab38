// A host's child: one chip worker behind a mailbox.
#include <sched.h>
#include <unistd.h>

#include <cstdio>

#include "child/order_runner.h"
#include "hierarchical/mailbox.h"
#include "hierarchical/servers.h"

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

// One block of a gang lands on each core.
Status limit_on_every_core(Worker& worker, const ThreadPools& pools, rondo_error* error) {
  pools.limit();
  const platform::ChipInfo& chip = worker.engine().chip_info();
  if (pools.empty() || chip.core_count == 1) return RONDO_OK;
  rondo_kernel_desc kernel{};
  kernel.struct_size = sizeof kernel;
  kernel.user_data = const_cast<ThreadPools*>(&pools);
  kernel.fn = [](const rondo_kernel_call* call) {
    static_cast<const ThreadPools*>(call->user_data)->limit();
    return 0;
  };
  rondo_task gang{};
  gang.struct_size = sizeof gang;
  gang.block_count = chip.core_count;
  gang.flags = RONDO_TASK_SYNC_START;
  rondo_callable_desc desc{};
  desc.struct_size = sizeof desc;
  desc.name = "limit_thread_pools";
  desc.kernels = &kernel;
  desc.kernel_count = 1;
  desc.user_data = &gang;
  desc.orchestration = [](rondo_orch* orch, const rondo_args* /*args*/, void* task) -> int32_t {
    return reinterpret_cast<Orchestrator*>(orch)->submit(static_cast<rondo_task*>(task), nullptr);
  };
  BoundCallable* bound = nullptr;
  RONDO_TRY(worker.bind(&desc, bound, error));
  const Status status = worker.run(*bound, nullptr, nullptr, nullptr, error);
  bound->drop();
  return status;
}

class ChipServer {
 public:
  ChipServer(std::span<std::byte> shared, Mailbox& mailbox, int doorbell)
      : shared_(shared), mailbox_(mailbox), doorbell_(doorbell) {}

  bool start(const ThreadPools* inherited) {
    ChildSetup setup;
    setup.read(WordReader(mailbox_.order));
    is_crowded_ = setup.is_crowded;
    // Unpinned, it still works.
    (void)sched_setaffinity(0, setup.processors.size_bytes(),
                            reinterpret_cast<const cpu_set_t*>(setup.processors.data()));
    static platform::Thread watchdog;
    if (platform::start_thread(watchdog, "rondo-watchdog", outlive_nobody,
                               reinterpret_cast<void*>(static_cast<uintptr_t>(setup.parent)))) {
      if (runner_.start(setup.options, &reply_.error) == RONDO_OK && inherited != nullptr)
        limit_on_every_core(runner_.worker(), *inherited, &reply_.error);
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
