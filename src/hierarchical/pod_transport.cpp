// Orders and replies as MPI messages.
#include "hierarchical/pod_transport.h"

#include <cinttypes>
#include <cstdio>

namespace rondo {

Transport* make_pod_transport(const Allocator& allocator, MakeRankServer make_server) {
  return allocator.create<PodTransport>(allocator, make_server);
}

bool PodTransport::is_crowded() const {
  // mpirun often binds a rank to one core, which rank 0's caller then shares with its server.
  return fabric_->is_oversubscribed || own_server_is_busy_.load(std::memory_order_relaxed);
}

bool PodTransport::wait(uint64_t patience_ns) {
  platform::sleep_on(is_woken_, 0, patience_ns);
  is_woken_.store(0, std::memory_order_relaxed);
  return true;  // It is time that loses a rank.
}

void PodTransport::wake() {
  is_woken_.store(1, std::memory_order_relaxed);
  platform::wake_all(is_woken_);
}

Status PodTransport::check_pointers(rondo_error* error) const {
  return fail(
      error, RONDO_INVALID_ARGUMENT,
      "it is given by pointer, which another rank cannot know. Build it as a plugin and set "
      "`library`");
}

Status PodTransport::prepare(uint32_t rank, const Order& given, uint64_t deadline_ns,
                             rondo_error* error) {
  constexpr uint64_t kNanosPerMilli = 1'000'000;
  Link& link = *links_[rank];
  Staging& staging = link.staging;
  if (!plan_parcel(staging, given) || !make_room(link.parcel, allocator_, staging.outbound_end()) ||
      !make_room(link.snapshots, allocator_, staging.snapshot_bytes())) {
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory to pack %" PRIu64 " bytes",
                staging.outbound_end());
  }
  staging.fill(link.parcel.data(), Staging::Form::kPacked, link.snapshots.data());

  Order order = given;
  rondo_call_config config{};
  if (deadline_ns != platform::kForever) {
    if (given.config != nullptr) config = *given.config;
    const uint64_t left_ms =
        (deadline_ns - std::min(deadline_ns, platform::now_ns())) / kNanosPerMilli + 1;
    if (config.timeout_ms == 0 || config.timeout_ms > left_ms) config.timeout_ms = left_ms;
    order.config = &config;
  }
  // With these addresses, the rank comes to the same plan.
  WordWriter writer(link.order);
  put_order(writer, order);
  for (const rondo_arg& arg : std::span(order.args.tensors, order.args.tensor_count))
    writer.put_view(*arg.tensor, arg.access, address_of(*arg.tensor));
  link.order_words = writer.size();
  return RONDO_OK;
}

void PodTransport::send(uint32_t rank) {
  Link& link = *links_[rank];
  ++link.order_count;
  fabric_->send(link.transfer(), rank, kOrderTag, link.order, link.order_words * sizeof(uint64_t));
  if (const uint64_t bytes = link.staging.inbound_end())
    fabric_->send(link.transfer(), rank, kInputTag, link.parcel.data(), bytes);
  fabric_->receive(link.transfer(), rank, kReplyTag, &link.reply, sizeof link.reply);
  if (rank != 0) return;
  own_server_is_busy_.store(true, std::memory_order_relaxed);
  server_->nudge();
}

bool PodTransport::collect(uint32_t rank, Reply& reply) {
  Link& link = *links_[rank];
  const Staging& staging = link.staging;
  if (!fabric_->is_done(link.transfer())) return false;
  const uint64_t bytes = staging.outbound_end() - staging.outbound_begin();
  if (link.reply.error.status == RONDO_OK && bytes != 0) {
    if (!std::exchange(link.awaits_outputs, true)) {
      fabric_->receive(link.transfer(), rank, kOutputTag,
                       link.parcel.data() + staging.outbound_begin(), bytes);
      if (!fabric_->is_done(link.transfer())) return false;
    }
  }
  // Once a call has returned, its caller may use MPI again.
  if (rank == 0 && is_serving_ && server_->finished_count() != link.order_count) return false;
  link.give_up_ns = platform::kForever;
  link.has_served = true;
  if (std::exchange(link.awaits_outputs, false) && !link.is_given_up) {
    staging.bring_back(link.parcel.data(), Staging::Form::kPacked, link.snapshots.data(),
                       &link.reply.error);
  }
  std::memcpy(&reply, &link.reply, reply_bytes(link.reply));
  if (rank == 0) own_server_is_busy_.store(false, std::memory_order_relaxed);
  return true;
}

void PodTransport::cancel(uint32_t rank) {
  Link& link = *links_[rank];
  link.cancellation = link.order_count;
  fabric_->send(link.transfer(), rank, kCancelTag, &link.cancellation, sizeof link.cancellation);
}

void PodTransport::kill(uint32_t rank) {
  constexpr uint64_t kAnswerPatienceNs = 2'000'000'000;
  Link& link = *links_[rank];
  link.forced_cancellation = link.order_count | kByForce;
  link.give_up_ns = platform::now_ns() + kAnswerPatienceNs;
  fabric_->send(link.transfer(), rank, kCancelTag, &link.forced_cancellation,
                sizeof link.forced_cancellation);
}

// Its messages stay in flight, which is safe: all their buffers are the link's.
bool PodTransport::reap(uint32_t rank, std::span<char> how) {
  Link& link = *links_[rank];
  if (link.give_up_ns == platform::kForever || platform::now_ns() < link.give_up_ns) return false;
  link.give_up_ns = platform::kForever;
  link.is_given_up = true;
  ++given_up_count_;
  (void)std::snprintf(how.data(), how.size(), "stopped answering");
  return true;
}

Status PodTransport::revive(const Interrupts& interrupts, rondo_error* error) {
  constexpr uint64_t kPatienceNs = 1'000'000'000;
  return given_up_count_ == 0 ? RONDO_OK : await_late_answers(kPatienceNs, interrupts, error);
}

Status PodTransport::await_late_answers(uint64_t patience_ns, const Interrupts& interrupts,
                                        rondo_error* error) {
  constexpr uint64_t kGapNs = 200'000;
  const uint64_t deadline_ns = platform::now_ns() + patience_ns;
  do {
    for (Link* link : links_) {
      Reply ignored;
      if (!link->is_given_up || !collect(link->rank, ignored)) continue;
      link->is_given_up = false;
      if (--given_up_count_ == 0) return RONDO_OK;
    }
    RONDO_TRY(interrupts.check(error));
    platform::nap(kGapNs);
  } while (platform::now_ns() < deadline_ns);

  char list[128] = "";  // Cut short if there are many.
  for (const Link* link : links_) {
    const size_t used = std::strlen(list);
    if (link->is_given_up)
      (void)std::snprintf(list + used, sizeof list - used, "%s%u", used == 0 ? "" : ", ",
                          link->rank);
  }
  return fail(
      error, RONDO_CHILD_LOST,
      "an earlier call gave up waiting, and there is still no answer from rank%s %s. Such a "
      "rank is stopped, stuck in a kernel, or in a collective with one that is",
      given_up_count_ == 1 ? "" : "s", list);
}

}  // namespace rondo
