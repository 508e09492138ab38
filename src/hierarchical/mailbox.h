// What a host and one of its children share, beside the tensors.
//
// The parent writes an order and counts it; the child writes a reply and counts that. Each sets its
// flag before it sleeps and then looks once more, while the other counts and then looks at the
// flag, all sequentially consistent. The child trusts its parent, but not the reverse.
#pragma once

#include "devices.h"
#include "hierarchical/order.h"
#include "processes.h"
#include "scheduler/run_state.h"

namespace rondo {

struct Mailbox {
  // A small order shares its count's cache line, and so does a successful reply.
  alignas(kCacheLine) std::atomic<uint32_t> order_count;
  uint64_t order[kMaxOrderWords];
  alignas(kCacheLine) std::atomic<uint32_t> reply_count;
  Reply reply;

  alignas(kCacheLine) std::atomic<uint32_t> child_sleeps;
  alignas(kCacheLine) std::atomic<uint32_t> wants_doorbell;
  std::atomic<uint32_t> is_loading;  // Relaxed: it only holds back the task's own timeout.
  // Every run of the child names it. It straddles two lines, since the child changes its count of
  // references in each run, and the parent looks at its flag before each.
  alignas(kCacheLine) std::byte before_token[kCacheLine - offsetof(rondo_cancel_token, references)];
  rondo_cancel_token token;
};

// The first order, whose reply says whether the child's worker exists.
struct ChildSetup {
  void write(WordWriter writer) const;
  void read(WordReader reader);

  uint64_t parent = 0;  // Its process id.
  rondo_worker_options options{};
  bool is_crowded = false;
  std::span<const uint64_t> processors;          // An affinity mask.
  uint32_t devices[platform::kMaxDevices] = {};  // What `options` points to, once it has been read.
};

constexpr size_t kMaxOptionsBytes = 32768;

}  // namespace rondo
