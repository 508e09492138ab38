// What the transports need at their far ends. Those run whole workers, so a transport is given
// them.
#pragma once

#include <span>

#include "base/allocator.h"
#include "base/status.h"
#include "processes.h"

namespace rondo {

// The life of a host's child. It ends the process.
using ServeAsChip = void (*)(std::span<std::byte> shared, uint64_t mailbox_offset,
                             platform::Handle doorbell, bool is_forked);

// A rank's host worker, and the loop that gives it rank 0's orders.
class RankServer {
 public:
  [[nodiscard]] virtual uint64_t resident_capacity() const = 0;
  virtual void serve() = 0;  // Until the order to stop.
  // On rank 0, where it makes no MPI call between orders: tells it that one has been sent.
  virtual void nudge() = 0;
  // On rank 0: the orders that it is wholly done with, its own MPI calls included.
  [[nodiscard]] virtual uint64_t finished_count() const = 0;
  virtual void destroy() = 0;

 protected:
  ~RankServer() = default;
};

using MakeRankServer = Status (*)(const rondo_worker_options& pod, const Allocator& allocator,
                                  Fabric& fabric, RankServer*& out, rondo_error* error);

}  // namespace rondo
