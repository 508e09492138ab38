// What a worker asks of a child, and the child's reply. Hosts and pods use the same words.
#pragma once

#include "hierarchical/words.h"
#include "orchestrator/children.h"

namespace rondo {

// Changes whenever a message or the mailbox does.
constexpr uint32_t kProtocolVersion = 2;

enum class OrderKind : uint8_t {
  kRun = 1,  // A mailbox that was wiped must not read as an order.
  kStop,
  // The rest go to ranks only.
  kBind,
  kCollective,
  kCopy,     // From its second view to its first.
  kSend,     // Its view, packed, to the rank in its scalar.
  kReceive,  // The reverse.
  kDiscard,  // Its view is of memory that has been freed.
};

// How a child comes by a callable. It is sent along with the callable's first task there.
struct Definition {
  static constexpr size_t kMaxForgotten = 4096;

  Lineage lineage;
  uint32_t flags = 0;
  uint32_t replay_cache_entries = 0;
  uint64_t replay_cache_bytes = 0;
  uint64_t identity = 0;                           // What it must turn out to have, or 0.
  const rondo_callable_desc* inherited = nullptr;  // In place of a plugin, for a forked child.
  std::span<const uint64_t> forgotten;             // Slots that the child should let go of first.
};

struct Order {
  OrderKind kind = OrderKind::kRun;
  uint32_t slot = 0;  // The callable's number.
  uint32_t rank = 0;
  uint32_t member_count = 1;
  platform::FloatMode float_mode = 0;  // That of the run's caller.
  rondo_args args{};
  const rondo_call_config* config = nullptr;
  const Definition* definition = nullptr;
};

constexpr size_t kMaxOrderWords = 16 + RONDO_MAX_SCALARS + kMaxConfigWords + 2 * kMaxTextWords +
                                  Definition::kMaxForgotten +
                                  RONDO_MAX_TENSORS * (2 + 2 * RONDO_MAX_DIMS);

// In the flags of an order's view: it is a packed copy that will not go back to the parent.
constexpr uint32_t kViewIsInputCopy = 8;

// Writes all but the views, which the transport then adds one by one.
void put_order(WordWriter& writer, const Order& order);

// An order read back. It points into the words, and its views' `data` hold their places.
struct ReceivedOrder : Order {
  void read(const uint64_t* words);

  rondo_tensor views[RONDO_MAX_TENSORS];
  rondo_arg uses[RONDO_MAX_TENSORS];
  rondo_call_config own_config;
  Definition own_definition;
};

// What a child's devices did, as in rondo_run_stats.
struct DeviceTotals {
  void operator+=(const DeviceTotals& more) {
    bytes_to_devices += more.bytes_to_devices;
    bytes_from_devices += more.bytes_from_devices;
    task_count += more.task_count;
    launch_count += more.launch_count;
  }

  uint64_t bytes_to_devices;
  uint64_t bytes_from_devices;
  uint64_t task_count;
  uint64_t launch_count;
};

struct Reply {
  uint64_t value;       // After a bind, the identity. From a rank that has started, its capacity.
  uint32_t is_defined;  // Whether the order's definition, if it had one, has taken effect.
  uint32_t has_device_work;
  rondo_error error;
  DeviceTotals device_work;
};

// How much of it is worth sending.
constexpr size_t reply_bytes(const Reply& reply) {
  return reply.error.status == RONDO_OK && reply.has_device_work == 0
             ? offsetof(Reply, error.message) + 1
             : sizeof reply;
}

}  // namespace rondo
