// What rank 0 and the ranks' servers agree on, beyond the words of an order.
#pragma once

#include "base/array.h"
#include "fabric.h"
#include "hierarchical/order.h"
#include "hierarchical/staging.h"
#include "processes.h"

namespace rondo {

enum Tag : int { kOrderTag, kInputTag, kReplyTag, kOutputTag, kCancelTag, kPeerTag, kVerdictTag };

// Rank 0 numbers its own transfers from kFirstClientTransfer.
enum : Fabric::Transfer { kServerTransfer, kCancelTransfer, kCallerTransfer, kFirstClientTransfer };

// A cancellation holds the number of the order that it is for, with this bit if force is due.
constexpr uint64_t kByForce = uint64_t{1} << 63;
// This one is the last.
constexpr uint64_t kNoMoreCancellations = UINT64_MAX;

// On rank 0, a resident tensor's `data` is an address that no process can have, in a range for each
// rank. So inference needs to know nothing of spaces.
constexpr uint64_t kMaxResidentBytes = uint64_t{1} << 40;
constexpr uint64_t resident_base(uint32_t rank) {
  return (uint64_t{1} << 55) + rank * kMaxResidentBytes;
}

// Lays out the arguments that travel with an order. Both ends come to the same plan.
[[nodiscard]] inline bool plan_parcel(Staging& staging, const Order& order) {
  return staging.plan(order.args,
                      {.packs_all = true, .writes_whole = order.kind != OrderKind::kRun},
                      [](const rondo_tensor& view) { return view.space == 0; });
}

// MPI cannot sleep. This spins, then yields, and if the wait `may_be_long`, then naps. False if the
// deadline comes first.
bool finish(Fabric& fabric, Fabric::Transfer transfer, bool may_be_long = false,
            uint64_t deadline_ns = platform::kForever);

// The view's elements in row-major order: its own memory if they lie so, else `spare`, grown to
// fit. Ends the job if there is no memory, since a peer may be waiting already.
rondo_tensor packed_form(const rondo_tensor& view, bool may_be_its_own, Array<std::byte>& spare,
                         const Allocator& allocator, Fabric& fabric);

// One side of a copy between ranks.
void transfer_view(Fabric& fabric, Fabric::Transfer transfer, OrderKind direction, uint32_t peer,
                   const rondo_tensor& view, const Allocator& allocator);

}  // namespace rondo
