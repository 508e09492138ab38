// A host's children: processes that share one stretch of memory with it, each behind a mailbox.
//
// Resident tensors lie in that stretch too. Their pages are placed by the child that touches them
// first, and the parent's collectives and rondo_copy need no message to reach them.
#pragma once

#include "hierarchical/mailbox.h"
#include "hierarchical/shared_memory.h"
#include "hierarchical/stages.h"
#include "hierarchical/transport.h"

namespace rondo {

class HostTransport final : public Transport {
 public:
  HostTransport(const Allocator& allocator, ServeAsChip serve_as_chip)
      : allocator_(allocator),
        serve_as_chip_(serve_as_chip),
        shared_(allocator),
        stages_(allocator, shared_) {}
  ~HostTransport();

  Status start(const rondo_worker_options& options, const platform::ChipInfo& own_chip,
               rondo_error* error) override;
  void stop() override;
  void destroy() override { allocator_.destroy(this); }
  [[nodiscard]] uint32_t child_count() const override {
    return static_cast<uint32_t>(links_.size());
  }
  [[nodiscard]] bool is_crowded() const override { return is_crowded_; }
  Allocator memory(uint32_t /*space*/) override { return shared_.allocator(); }
  bool wait(uint64_t patience_ns) override { return platform::sleep_on_watch(watch_, patience_ns); }
  void wake() override { platform::ring(watch_.doorbell); }

  Status check_pointers(rondo_error* error) const override;
  Status revive(const Interrupts& interrupts, rondo_error* error) override;
  Status prepare(uint32_t child, const Order& order, uint64_t deadline_ns,
                 rondo_error* error) override;
  void withdraw(uint32_t child) override { stages_.release(child); }
  void send(uint32_t child) override;
  bool collect(uint32_t child, Reply& reply) override;
  [[nodiscard]] bool has_answered(uint32_t child) const override;
  [[nodiscard]] bool is_loading(uint32_t child) const override {
    return links_[child]->mailbox->is_loading.load(std::memory_order_relaxed) != 0;
  }
  void cancel(uint32_t child) override;
  void kill(uint32_t child) override;
  bool reap(uint32_t child, std::span<char> how) override;
  bool arm() override;

 private:
  struct Link {
    platform::Process process;
    Mailbox* mailbox = nullptr;
    uint32_t order_count = 0;  // The mailbox's own could have been overwritten.
    bool is_starting = false;
    bool is_killed = false;  // Its answer no longer counts.
    uint64_t launched_ns = 0;
  };

  Status deal_out_devices(const rondo_worker_options& options, uint32_t child_count,
                          rondo_error* error);
  Status launch(uint32_t child, rondo_error* error);
  Status start_process(Link& link, rondo_error* error);
  Status await_start(uint32_t child, const Interrupts& interrupts, rondo_error* error);
  [[nodiscard]] platform::ProcessorMask share_of(uint32_t child) const;
  void end_within(Link& link, uint64_t deadline_ns, std::span<char> how);

  Allocator allocator_;
  ServeAsChip serve_as_chip_;
  SharedMemory shared_;
  Stages stages_;
  platform::Watch watch_;
  Array<Link*> links_;
  rondo_worker_options chip_options_{};
  Array<char> platform_options_;
  Array<uint32_t> devices_;  // The ordinals of all children's.
  platform::ProcessorMask processors_{};
  uint32_t processor_count_ = 0;
  bool is_crowded_ = false;
  bool forks_ = false;
  bool has_forked_ = false;
  platform::Path program_ = "";
};

}  // namespace rondo
