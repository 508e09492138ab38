// How orders reach a worker's children: mailboxes on a host, MPI on a pod. A child has one order at
// a time. The manager's lock is held, unless a method says otherwise.
#pragma once

#include "hierarchical/far_ends.h"
#include "hierarchical/order.h"
#include "scheduler/run_state.h"

namespace rondo {

// A token counts its triggers. A rank stores one of these in its host's token instead, since rank 0
// decides when force is due: the first only stops the run, and the second kills busy chips at once.
constexpr uint32_t kHaltedByPod = uint32_t{1} << 30;
constexpr uint32_t kEndedByPod = uint32_t{1} << 31;

// What only a pod's transport does. The caller has the turn, so every rank is idle.
class Ranks {
 public:
  [[nodiscard]] virtual uint32_t own_rank() const = 0;
  virtual void serve() = 0;
  virtual Status copy(const rondo_tensor& to, const rondo_tensor& from, rondo_error* error) = 0;
  // Carries out an order whose views are resident, and waits for the reply.
  virtual void ask(uint32_t rank, const Order& order, Reply& reply) = 0;

 protected:
  ~Ranks() = default;
};

class Transport {
 public:
  // ---- Without the lock: no task is in flight, or the call is for any thread ----

  virtual Status start(const rondo_worker_options& options, const platform::ChipInfo& own_chip,
                       rondo_error* error) = 0;
  virtual void stop() = 0;
  virtual void destroy() = 0;
  [[nodiscard]] virtual uint32_t child_count() const = 0;
  // Whether processes outnumber processors, so that spinning keeps another from working.
  [[nodiscard]] virtual bool is_crowded() const = 0;

  virtual Allocator memory(uint32_t space) = 0;
  virtual Ranks* ranks() { return nullptr; }

  // The monitor's sleep, which ends early for wake(), or for a reply after arm(). True if a child
  // may have ended.
  virtual bool wait(uint64_t patience_ns) = 0;
  virtual void wake() = 0;

  // ---- With it ----

  // Whether a callable that is bound by pointer now will be known to the children.
  virtual Status check_pointers(rondo_error* error) const = 0;
  // Makes all children ready for orders again, unless `interrupts` ends the wait for that.
  virtual Status revive(const Interrupts& interrupts, rondo_error* error) = 0;

  // Stages the arguments, which must last until the reply. Nothing is sent yet, nor need be.
  // `deadline_ns` is that of the run.
  virtual Status prepare(uint32_t child, const Order& order, uint64_t deadline_ns,
                         rondo_error* error) = 0;
  virtual void withdraw(uint32_t /*child*/) {}  // In place of send().
  virtual void send(uint32_t child) = 0;
  // True once the child has answered and its outputs are back. The reply is not yet checked.
  virtual bool collect(uint32_t child, Reply& reply) = 0;
  [[nodiscard]] virtual bool has_answered(uint32_t child) const = 0;
  // Whether it may still be loading its callable or arguments, and so not have begun the task.
  [[nodiscard]] virtual bool is_loading(uint32_t child) const = 0;
  virtual void cancel(uint32_t child) = 0;
  // Ends its task by force. Either collect() or reap() then comes true within seconds.
  virtual void kill(uint32_t child) = 0;
  // True, once, for a child that has ended or been given up; `how` then tells of it.
  virtual bool reap(uint32_t child, std::span<char> how) = 0;

  // Asks to be woken by the next reply. False if replies must be polled for.
  virtual bool arm() = 0;

 protected:
  ~Transport() = default;
};

// Null if there is no memory.
Transport* make_host_transport(const Allocator& allocator, ServeAsChip serve_as_chip);
Transport* make_pod_transport(const Allocator& allocator, MakeRankServer make_server);

}  // namespace rondo
