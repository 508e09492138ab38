// A pod's children: a host worker on each MPI rank, rank 0 included.
//
// Rank 0 calls MPI only while it has tasks in flight or is inside a call, and the other ranks only
// inside serve(). Every rank is reached by messages, so rank 0's own server is no special case.
#pragma once

#include "hierarchical/extents.h"
#include "hierarchical/pod_protocol.h"
#include "hierarchical/staging.h"
#include "hierarchical/transport.h"

namespace rondo {

class PodTransport final : public Transport, Ranks {
 public:
  PodTransport(const Allocator& allocator, MakeRankServer make_server)
      : allocator_(allocator), make_server_(make_server) {}
  ~PodTransport();

  Status start(const rondo_worker_options& options, const platform::ChipInfo& own_chip,
               rondo_error* error) override;
  void stop() override;
  void destroy() override { allocator_.destroy(this); }
  [[nodiscard]] uint32_t child_count() const override { return child_count_; }
  [[nodiscard]] bool is_crowded() const override;
  Allocator memory(uint32_t space) override;
  Ranks* ranks() override { return this; }
  bool wait(uint64_t patience_ns) override;
  void wake() override;

  Status check_pointers(rondo_error* error) const override;
  Status prepare(uint32_t rank, const Order& given, uint64_t deadline_ns,
                 rondo_error* error) override;
  void send(uint32_t rank) override;
  bool collect(uint32_t rank, Reply& reply) override;
  void cancel(uint32_t rank) override;

  // A rank cannot be killed or replaced, so it is told to kill its chips. If it does not answer
  // even then, the run gives it up, and the pod is refused until the late answer has come.
  void kill(uint32_t rank) override;
  bool reap(uint32_t rank, std::span<char> how) override;
  Status revive(const Interrupts& interrupts, rondo_error* error) override;

  // Nothing is known of a rank between its messages, nor can it wake another.
  [[nodiscard]] bool is_loading(uint32_t /*rank*/) const override { return true; }
  [[nodiscard]] bool has_answered(uint32_t /*rank*/) const override { return false; }
  bool arm() override { return false; }

 private:
  struct Link {
    Link(PodTransport& transport, uint32_t own_rank)
        : owner(transport), rank(own_rank), resident(transport.allocator_) {}

    [[nodiscard]] Fabric::Transfer transfer() const { return kFirstClientTransfer + rank; }

    PodTransport& owner;
    uint32_t rank;
    Extents resident;
    uint64_t order_count = 0;
    uint64_t cancellation = 0;
    uint64_t forced_cancellation = 0;  // The other may still be on its way.
    uint64_t give_up_ns = platform::kForever;
    bool is_given_up = false;  // Its task's arguments are gone.
    bool has_served = false;   // Until then, its program may be busy with other things.
    bool awaits_outputs = false;
    Reply reply{};
    Array<std::byte> parcel;
    Array<std::byte> snapshots;
    Staging staging;
    size_t order_words = 0;
    uint64_t order[kMaxOrderWords];
  };

  [[nodiscard]] uint32_t own_rank() const override { return own_rank_; }
  void serve() override;
  Status copy(const rondo_tensor& to, const rondo_tensor& from, rondo_error* error) override;
  void ask(uint32_t rank, const Order& order, Reply& reply) override;

  Status prepare_rank_0(rondo_error* error);
  Status agree_on_start(const rondo_error& own, rondo_error* error);
  void tell(uint32_t rank, OrderKind kind, std::span<const rondo_tensor> views, uint64_t peer);
  Status await_late_answers(uint64_t patience_ns, const Interrupts& interrupts, rondo_error* error);
  // Outside a run. It gives the rank up if that takes longer than its patience and `extra_ns`.
  bool await_reply(uint32_t rank, Reply& reply, uint64_t extra_ns = 0);
  Status await_success(uint32_t rank, uint64_t extra_ns, rondo_error* error);
  Status copy_across(const rondo_tensor& to, const rondo_tensor& from, rondo_error* error);
  Status read_patience(rondo_error* error);

  Allocator allocator_;
  MakeRankServer make_server_;
  Fabric* fabric_ = nullptr;
  RankServer* server_ = nullptr;
  uint32_t child_count_ = 0;
  uint32_t own_rank_ = 0;
  uint32_t epoch_ = 0;
  uint32_t given_up_count_ = 0;
  uint64_t chosen_patience_ns_ = 0;  // From RONDO_POD_PATIENCE_MS, or 0.
  // What a copy sends or receives. MPI may use it long after a silent rank has been given up.
  Array<std::byte> piece_;
  bool is_serving_ = false;  // The ranks have agreed to start, and not been told to stop.
  bool has_server_thread_ = false;
  platform::Thread server_thread_{};
  Array<Link*> links_;  // On rank 0.
  // Relaxed: the manager's lock orders what a wake-up is about, and the other is a hint.
  std::atomic<uint32_t> is_woken_{0};
  std::atomic<bool> own_server_is_busy_{false};
};

}  // namespace rondo
