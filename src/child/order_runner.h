// A child's worker, and the callables that its parent has defined on it.
#pragma once

#include <optional>

#include "child/children_factory.h"
#include "child/lost_writes.h"
#include "hierarchical/order.h"
#include "worker/worker.h"

namespace rondo {

class OrderRunner {
 public:
  explicit OrderRunner(const Allocator& allocator) : slots_(allocator) {}
  OrderRunner(const OrderRunner&) = delete;
  OrderRunner& operator=(const OrderRunner&) = delete;
  ~OrderRunner();

  Status start(const rondo_worker_options& options, rondo_error* error) {
    has_devices_ = options.device_count != 0;
    return Worker::create(&options, make_children, worker_, error);
  }
  [[nodiscard]] Worker& worker() const { return *worker_; }
  // For a forked child, before any order.
  void refuse_lost_writes(std::span<std::byte> shared) { lost_writes_.emplace(shared); }

  // Loads the order's definition, if it has one. False if that fails.
  bool bind(const Order& order, Reply& reply);
  // After bind(), and once the views are this process's.
  void run(ReceivedOrder& order, rondo_cancel_token& token, Reply& reply);

 private:
  Status define(uint32_t slot, const Definition& definition, rondo_error* error);
  void forget(size_t slot);
  void call(const Order& order, rondo_cancel_token& token, Reply& reply);

  Worker* worker_ = nullptr;
  bool has_devices_ = false;
  Vector<BoundCallable*> slots_;
  std::optional<LostWrites> lost_writes_;
};

}  // namespace rondo
