// Binding, copying and freeing on a pod's ranks. These calls have no timeout of their own, so a
// rank that stays silent for too long is given up, as a run would give it up.
#include <charconv>

#include "base/checked.h"
#include "hierarchical/pod_transport.h"

namespace rondo {
namespace {

constexpr uint64_t kCallPatienceNs = 10'000'000'000;
// For a rank that loads a plugin and its libraries, or that has yet to begin serving.
constexpr uint64_t kLongCallPatienceNs = 60'000'000'000;
// A copy between ranks goes in pieces, so that one patience suits any size.
constexpr uint64_t kCopyPieceBytes = uint64_t{16} << 20;
constexpr uint64_t kSlowCopyNsAByte = 20;  // Within a rank.

Status refuse_silent(uint32_t rank, rondo_error* error) {
  return fail(error, RONDO_CHILD_LOST,
              "rank %u does not answer. It is stopped, has not begun to serve, or waits for one "
              "that is so; if it is only slow, raise RONDO_POD_PATIENCE_MS",
              rank);
}

}  // namespace

Status PodTransport::read_patience(rondo_error* error) {
  const char* text = platform::environment("RONDO_POD_PATIENCE_MS");
  if (text == nullptr || text[0] == '\0') return RONDO_OK;
  uint64_t milliseconds = 0;
  const auto [end, failure] = std::from_chars(text, text + std::strlen(text), milliseconds);
  chosen_patience_ns_ = saturating_multiply(milliseconds, 1'000'000);
  if (failure == std::errc() && *end == '\0' && milliseconds != 0) return RONDO_OK;
  return fail(error, RONDO_INVALID_ARGUMENT,
              "RONDO_POD_PATIENCE_MS=\"%.100s\" is not a count above 0", text);
}

bool PodTransport::await_reply(uint32_t rank, Reply& reply, uint64_t extra_ns) {
  Link& link = *links_[rank];
  const uint64_t usual_ns = link.has_served ? kCallPatienceNs : kLongCallPatienceNs;
  const uint64_t patience_ns =
      saturating_add(chosen_patience_ns_ != 0 ? chosen_patience_ns_ : usual_ns, extra_ns);
  const uint64_t deadline_ns = saturating_add(platform::now_ns(), patience_ns);
  while (!collect(rank, reply)) {
    if (!finish(*fabric_, link.transfer(), true, deadline_ns)) {
      link.is_given_up = true;
      ++given_up_count_;
      return false;
    }
    if (rank == 0) platform::yield_processor();  // Its server may need this processor to finish.
  }
  return true;
}

Status PodTransport::await_success(uint32_t rank, uint64_t extra_ns, rondo_error* error) {
  Reply reply;
  if (!await_reply(rank, reply, extra_ns)) return refuse_silent(rank, error);
  if (reply.error.status == RONDO_OK) return RONDO_OK;
  return fail(error, reply.error.status, "rank %u: %s", rank, reply.error.message);
}

void PodTransport::ask(uint32_t rank, const Order& order, Reply& reply) {
  reply.error.status = revive({}, &reply.error);
  if (reply.error.status == RONDO_OK)
    reply.error.status = prepare(rank, order, platform::kForever, &reply.error);
  if (reply.error.status != RONDO_OK) return;
  send(rank);
  const bool is_patient = chosen_patience_ns_ == 0 && links_[rank]->has_served;
  if (!await_reply(rank, reply, is_patient ? kLongCallPatienceNs - kCallPatienceNs : 0))
    refuse_silent(rank, &reply.error);
}

// Sends an order whose views are resident, which needs no memory and so cannot fail.
void PodTransport::tell(uint32_t rank, OrderKind kind, std::span<const rondo_tensor> views,
                        uint64_t peer) {
  rondo_arg uses[2] = {};
  for (size_t index = 0; index < views.size(); ++index) uses[index] = {&views[index], RONDO_IN, 0};
  Order order;
  order.kind = kind;
  order.args = {uses, &peer, static_cast<uint32_t>(views.size()), 1};
  prepare(rank, order, platform::kForever, nullptr);
  send(rank);
}

Status PodTransport::copy(const rondo_tensor& to, const rondo_tensor& from, rondo_error* error) {
  if (is_empty(to)) return RONDO_OK;
  RONDO_TRY(revive({}, error));
  if (to.space != from.space) return copy_across(to, from, error);
  const rondo_tensor both[] = {to, from};
  tell(to.space - 1, OrderKind::kCopy, both, 0);
  return await_success(to.space - 1, saturating_multiply(packed_bytes(to), kSlowCopyNsAByte),
                       error);
}

// NOLINTNEXTLINE(misc-no-recursion): each level halves the size.
Status PodTransport::copy_across(const rondo_tensor& to, const rondo_tensor& from,
                                 rondo_error* error) {
  const uint64_t bytes = packed_bytes(to);
  if (bytes > kCopyPieceBytes) {
    uint32_t dim = 0;
    while (to.shape[dim] == 1) ++dim;
    const int64_t bounds[] = {0, to.shape[dim] / 2, to.shape[dim]};
    for (int half = 0; half < 2; ++half) {
      const auto half_of = [&](rondo_tensor view) {
        view.data =
            static_cast<std::byte*>(view.data) +
            bounds[half] * view.strides[dim] * static_cast<int64_t>(rondo_dtype_size(view.dtype));
        view.shape[dim] = bounds[half + 1] - bounds[half];
        return view;
      };
      RONDO_TRY(copy_across(half_of(to), half_of(from), error));
    }
    return RONDO_OK;
  }
  if ((to.space == 0 || from.space == 0) && !make_room(piece_, allocator_, bytes))
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory to pack a view for another rank");
  const auto rank_of = [](const rondo_tensor& view) {
    return std::max<uint32_t>(view.space, 1) - 1;
  };
  if (to.space != 0) tell(rank_of(to), OrderKind::kReceive, {&to, 1}, rank_of(from));
  if (from.space != 0) tell(rank_of(from), OrderKind::kSend, {&from, 1}, rank_of(to));
  if (from.space == 0) {
    copy_elements(packed_at(from, piece_.data()), from);
    fabric_->send(links_[rank_of(to)]->transfer(), rank_of(to), kPeerTag, piece_.data(), bytes);
  }
  if (to.space == 0)
    fabric_->receive(links_[rank_of(from)]->transfer(), rank_of(from), kPeerTag, piece_.data(),
                     bytes);
  Status status = RONDO_OK;
  for (const rondo_tensor* side : {&from, &to}) {
    if (side->space == 0) continue;
    const Status own = await_success(rank_of(*side), 0, status == RONDO_OK ? error : nullptr);
    if (status == RONDO_OK) status = own;
  }
  if (status == RONDO_OK && to.space == 0) copy_elements(to, packed_at(to, piece_.data()));
  return status;
}

Allocator PodTransport::memory(uint32_t space) {
  if (space == 0) return allocator_;
  const auto allocate = [](void* context, size_t bytes, size_t /*alignment*/) -> void* {
    Link& link = *static_cast<Link*>(context);
    const auto offset = link.resident.take(bytes);
    if (!offset) return nullptr;
    return reinterpret_cast<void*>(static_cast<uintptr_t>(resident_base(link.rank) + *offset));
  };
  const auto deallocate = [](void* context, void* memory, size_t bytes) {
    Link& link = *static_cast<Link*>(context);
    PodTransport& self = link.owner;
    if (self.epoch_ != platform::process_epoch() || !self.is_serving_) return;
    rondo_tensor block{};
    block.data = memory;
    block.dtype = RONDO_U8;
    block.ndim = block.strides[0] = 1;
    block.shape[0] = static_cast<int64_t>(bytes);
    block.space = link.rank + 1;
    if (!link.is_given_up) {
      Reply reply;
      self.tell(link.rank, OrderKind::kDiscard, {&block, 1}, 0);
      self.await_reply(link.rank, reply);
    }
    link.resident.give_back(address_of(block) - resident_base(link.rank), bytes);
  };
  return Allocator({allocate, deallocate, links_[space - 1]});
}

}  // namespace rondo
