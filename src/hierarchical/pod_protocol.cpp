#include "hierarchical/pod_protocol.h"

namespace rondo {

bool finish(Fabric& fabric, Fabric::Transfer transfer, bool may_be_long, uint64_t deadline_ns) {
  constexpr int kLooksBetweenClocks = 16;
  constexpr uint64_t kSpinNs = 20'000, kYieldNs = 500'000, kLongestNapNs = 2'000'000;
  for (uint64_t began_ns = 0;;) {
    for (int looks = 0; looks < kLooksBetweenClocks; ++looks) {
      if (fabric.is_done(transfer)) return true;
      if (fabric.is_oversubscribed) break;
    }
    if (began_ns == 0) began_ns = platform::now_ns();
    const uint64_t waited_ns = platform::now_ns() - began_ns;
    if (began_ns + waited_ns >= deadline_ns) return false;
    if (may_be_long && waited_ns > kYieldNs) {
      platform::nap(std::min(waited_ns / 16, kLongestNapNs));
    } else if (waited_ns > kSpinNs || fabric.is_oversubscribed) {
      platform::yield_processor();
    }
  }
}

rondo_tensor packed_form(const rondo_tensor& view, bool may_be_its_own, Array<std::byte>& spare,
                         const Allocator& allocator, Fabric& fabric) {
  if (is_empty(view) || (may_be_its_own && is_packed(view))) return view;
  if (!make_room(spare, allocator, packed_bytes(view)))
    fabric.end_job("out of memory to pack a view for another rank");
  return packed_at(view, spare.data());
}

void transfer_view(Fabric& fabric, Fabric::Transfer transfer, OrderKind direction, uint32_t peer,
                   const rondo_tensor& view, const Allocator& allocator) {
  Array<std::byte> spare;
  const rondo_tensor packed = packed_form(view, true, spare, allocator, fabric);
  const bool is_indirect = packed.data != view.data;
  if (direction == OrderKind::kSend) {
    if (is_indirect) copy_elements(packed, view);
    fabric.send(transfer, peer, kPeerTag, packed.data, packed_bytes(view));
  } else {
    fabric.receive(transfer, peer, kPeerTag, packed.data, packed_bytes(view));
  }
  finish(fabric, transfer);
  if (direction == OrderKind::kReceive && is_indirect) copy_elements(view, packed);
}

}  // namespace rondo
