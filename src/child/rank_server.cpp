// A rank of a pod: one host worker that takes its orders from rank 0.
#include "child/order_runner.h"
#include "child/servers.h"
#include "collective/rank_part.h"
#include "hierarchical/pod_protocol.h"
#include "hierarchical/shared_memory.h"
#include "hierarchical/staging.h"
#include "hierarchical/transport.h"

namespace rondo {
namespace {

class HostServer final : public RankServer {
 public:
  HostServer(const Allocator& allocator, Fabric& fabric)
      : allocator_(allocator), fabric_(fabric), runner_(allocator), collectives_(allocator) {}

  Status start(rondo_worker_options options, rondo_error* error) {
    options.level = RONDO_LEVEL_HOST;
    options.communicator = 0;
    RONDO_TRY(runner_.start(options, error));
    // Resident tensors and parcels lie in the host's shared memory, so its chips use them in place.
    // Half of the largest block that fits leaves it the rest.
    shared_ = runner_.worker().engine().spaces().allocator(0);
    uint64_t bytes = kMaxResidentBytes;
    while (!resident_.reserve(shared_, bytes)) bytes /= 2;
    if (resident_.reserve(shared_, bytes / 2)) return RONDO_OK;
    return fail(error, RONDO_OUT_OF_MEMORY, "out of shared memory for resident tensors");
  }

  [[nodiscard]] uint64_t resident_capacity() const override { return resident_.size(); }
  void destroy() override { allocator_.destroy(this); }

  [[nodiscard]] uint64_t finished_count() const override {
    return finished_count_.load(
        std::memory_order_acquire);  // Pairs with the release in carry_out().
  }

  void nudge() override {
    nudges_.fetch_add(1, std::memory_order_relaxed);  // The order itself comes through MPI.
    platform::wake_all(nudges_);
  }

  void serve() override {
    platform::Thread listener;
    if (!platform::start_thread(
            listener, "rondo-listener",
            [](void* self) { static_cast<HostServer*>(self)->listen(); }, this)) {
      fabric_.end_job("the system refused a thread to listen for cancellations");
    }
    const platform::FloatMode own_mode = platform::float_mode();  // Orders bring theirs.
    for (await_order(); order_.kind != OrderKind::kStop; await_order()) carry_out();
    platform::set_float_mode(own_mode);
    is_stopping_.store(1, std::memory_order_relaxed);  // The join orders the rest.
    platform::wake_all(is_stopping_);
    platform::join_thread(listener);
    while (cancellation_ != kNoMoreCancellations || is_listening_) take_cancellation();
    succeed(&reply_.error);
    fabric_.send(kServerTransfer, 0, kReplyTag, &reply_, reply_bytes(reply_));
    finish(fabric_, kServerTransfer);
  }

 private:
  void await_order() {
    const auto seen = static_cast<uint32_t>(order_count_);
    while (fabric_.rank == 0 && nudges_.load(std::memory_order_relaxed) == seen)
      platform::sleep_on(nudges_, seen, platform::kForever);
    fabric_.receive(kServerTransfer, 0, kOrderTag, words_, sizeof words_);
    finish(fabric_, kServerTransfer, true);
    ++order_count_;
    order_.read(words_);
  }

  void carry_out() {
    receive_arguments();
    succeed(&reply_.error);
    reply_.is_defined = reply_.has_device_work = 0;
    dispatch();
    const uint64_t bytes = staging_.outbound_end() - staging_.outbound_begin();
    const bool has_outputs = reply_.error.status == RONDO_OK && bytes != 0;
    fabric_.send(kServerTransfer, 0, kReplyTag, &reply_, reply_bytes(reply_));
    if (has_outputs) {
      staging_.pack_outputs(parcel_.data());
      fabric_.send(kServerTransfer, 0, kOutputTag, parcel_.data() + staging_.outbound_begin(),
                   bytes);
    }
    finish(fabric_, kServerTransfer);
    finished_count_.store(order_count_, std::memory_order_release);  // See finished_count().
  }

  void receive_arguments() {
    if (!plan_parcel(staging_, order_) || !make_room(parcel_, shared_, staging_.bytes()))
      fabric_.end_job("out of shared memory for a task's arguments");
    if (staging_.inbound_end() != 0) {
      fabric_.receive(kServerTransfer, 0, kInputTag, parcel_.data(), staging_.inbound_end());
      finish(fabric_, kServerTransfer);
      staging_.unpack_inputs(parcel_.data());
    }
    for (uint32_t index = 0; index < order_.args.tensor_count; ++index) {
      rondo_tensor& view = order_.views[index];
      if (staging_.is_staged(index)) {
        view = staging_.for_child(index, parcel_.data());
      } else {
        view.data = resident_.data() +
                    (is_empty(view) ? 0 : address_of(view) - resident_base(fabric_.rank));
        view.space = 0;
      }
    }
  }

  void dispatch() {
    const rondo_tensor* views = order_.views;
    switch (order_.kind) {
      case OrderKind::kRun:
        set_running(order_count_);
        // Rank 0 serves on a thread of ours, whose kernels must not see all signals blocked.
        if (fabric_.rank == 0) platform::set_blocked_signals(creator_.blocked_signals);
        if (runner_.bind(order_, reply_)) runner_.run(order_, token_, reply_);
        if (fabric_.rank == 0) platform::block_own_signals();
        set_running(0);
        break;
      case OrderKind::kBind:
        runner_.bind(order_, reply_);
        break;
      case OrderKind::kCollective:
        platform::set_float_mode(order_.float_mode);
        collectives_.take_part(fabric_, order_.args);
        break;
      case OrderKind::kCopy:
        runner_.worker().engine().copy(&views[0], &views[1], true, &reply_.error);
        break;
      case OrderKind::kSend:
      case OrderKind::kReceive:
        transfer_view(fabric_, kServerTransfer, order_.kind,
                      static_cast<uint32_t>(order_.args.scalars[0]), views[0], allocator_);
        break;
      case OrderKind::kDiscard:
        platform::discard_shared_pages(views[0].data, static_cast<size_t>(views[0].shape[0]));
        break;
      case OrderKind::kStop:
        break;
    }
  }

  void set_running(uint64_t order) {
    const Lock lock(mutex_);
    running_order_ = order;
    token_.triggered.store(0, std::memory_order_relaxed);  // It orders nothing.
  }

  // The serving thread is busy with the run that a cancellation is for.
  void listen() {
    constexpr uint64_t kGapNs = 10'000'000;
    while (is_stopping_.load(std::memory_order_relaxed) == 0) {
      platform::sleep_on(is_stopping_, 0, kGapNs);
      const Lock lock(mutex_);
      while (running_order_ != 0 && take_cancellation()) {
        if ((cancellation_ & ~kByForce) != running_order_) continue;
        token_.triggered.store((cancellation_ & kByForce) != 0 ? kEndedByPod : kHaltedByPod,
                               std::memory_order_relaxed);
      }
    }
  }

  bool take_cancellation() {
    if (!std::exchange(is_listening_, true))
      fabric_.receive(kCancelTransfer, 0, kCancelTag, &incoming_, sizeof incoming_);
    if (!fabric_.is_done(kCancelTransfer)) return false;
    is_listening_ = false;
    cancellation_ = incoming_;
    return true;
  }

  Allocator allocator_;
  Fabric& fabric_;
  OrderRunner runner_;  // Before the blocks of its shared memory.
  Allocator shared_;
  Array<std::byte> resident_;
  Array<std::byte> parcel_;
  RankPart collectives_;
  platform::Caller creator_ = platform::describe_caller();
  uint64_t order_count_ = 0;
  std::atomic<uint64_t> finished_count_{0};
  std::atomic<uint32_t> nudges_{0};
  std::atomic<uint32_t> is_stopping_{0};

  Mutex mutex_;  // Guards these five while the listener runs.
  uint64_t running_order_ = 0;
  rondo_cancel_token token_;
  bool is_listening_ = false;
  uint64_t incoming_ = 0;
  uint64_t cancellation_ = 0;

  Reply reply_{};
  Staging staging_;
  ReceivedOrder order_;
  uint64_t words_[kMaxOrderWords];
};

}  // namespace

Status make_rank_server(const rondo_worker_options& pod, const Allocator& allocator, Fabric& fabric,
                        RankServer*& out, rondo_error* error) {
  auto* server = allocator.create<HostServer>(allocator, fabric);
  out = server;
  if (server == nullptr) return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for a rank's host");
  return server->start(pod, error);
}

}  // namespace rondo
