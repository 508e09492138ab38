// Rewrites a stream of tasks for a chip with devices; see Placement. It serves a streamed run, and
// again the recording of one.
//
// A rewritten task uses more views than its kernel sees:
// - the ones submitted, so that it keeps every edge that it would have on cores;
// - their copies in buffers, which order it with the copying and with the reuse of that memory.
//
// Copying bytes home changes no value, so it counts as a read of them, and never waits for other
// readers. What later readers of the home must wait for is said on a *shadow*: the same view at an
// address that nothing has, which such a copy writes and they read.
#pragma once

#include "device/chooser.h"
#include "orchestrator/placement.h"

namespace rondo {

// Where a Placer's copies go.
class CopyTarget {
 public:
  virtual void add_copy(const Submission& copy) = 0;
  // Returns once no task uses a buffer, so that their memory can be laid out anew.
  virtual void wait_for_buffers() = 0;

 protected:
  ~CopyTarget() = default;
};

class Placer final : private CopySink {
 public:
  // `pools` are by space.
  Placer(const Allocator& allocator, std::span<BufferPool* const> pools,
         const DeviceExecutor& executor, platform::Devices& port, uint32_t core_count)
      : pools_(pools),
        port_(port),
        residency_(allocator, pools, *this),
        chooser_(residency_, executor, pools, core_count, platform::device_costs(port).launch_ns),
        uses_(allocator),
        tasks_(allocator),
        args_(allocator),
        views_(allocator) {}

  // `clock` is as for Chooser::begin().
  void begin(CopyTarget& target, const KernelTable& table, platform::Chip* clock);
  const Submission* place(const Submission& submission, rondo_task_id id, rondo_error* error);

  void open_scope(bool manual) { scopes_[++depth_] = {UINT64_MAX, 0, manual}; }
  void close_scope();
  void note_block(const void* memory, uint64_t bytes);
  void forget_block(const void* memory, uint64_t bytes);

  // Adds the copies that the orchestration's own access needs. If `shadow` is then not empty, it
  // must wait to read that too.
  Status bring_home(const rondo_tensor& tensor, uint32_t access, rondo_tensor& shadow,
                    rondo_error* error);
  Status finish(rondo_error* error);

 private:
  // Devices are for 64-bit processes, where no address has this bit.
  static constexpr auto kShadowBit = static_cast<uintptr_t>(uint64_t{1} << 62);

  // One view of the task in hand that is not empty.
  struct Use {
    const rondo_tensor* view;
    Footprint print;
    Box around;       // Of all the uses that it leads.
    uint32_t leader;  // The first of the uses that must share a buffer with it.
    BufferId buffer;
    bool reads;
    bool writes;
    bool is_away;  // From its home.
    bool is_shared;
  };

  struct ScopeBlocks {
    uint64_t begin;
    uint64_t end;
    bool is_manual;
  };

  void add_copy(const Copy& copy) override;
  static rondo_tensor shadow_of(const rondo_tensor& view);
  [[nodiscard]] bool may_await_copy(const Footprint& print) const {
    return print.begin < copied_home_.end && copied_home_.begin < print.end;
  }

  Chooser::Choice choose(const Submission& submission);
  Status list_uses(const Submission& submission, uint32_t space, rondo_error* error);
  Status check_address(const rondo_tensor& view, rondo_error* error);
  void join_aliases();
  [[nodiscard]] bool suits_all(uint32_t leader, const Box& box, uint64_t memory) const;
  bool try_buffers(uint32_t space);
  Status take_buffers(uint32_t space, rondo_error* error);
  void unpin_buffers();
  const Submission* rewrite(const Submission& submission, uint32_t space);
  Status check_memory(rondo_error* error) const;

  std::span<BufferPool* const> pools_;
  platform::Devices& port_;
  Residency residency_;
  Chooser chooser_;

  CopyTarget* target_ = nullptr;
  KernelTable table_;
  ScopeBlocks scopes_[RONDO_MAX_SCOPE_DEPTH + 1] = {};
  uint32_t depth_ = 0;
  ScopeBlocks copied_home_{};  // The addresses that copies to homes have spanned.
  // A task has written with RONDO_NO_DEP, so a copy cannot count on inference to follow the writer.
  bool has_unordered_writes_ = false;
  bool has_released_ = false;
  uint64_t checked_pages_[16] = {};

  // The task in hand.
  rondo_task_id id_ = 0;
  int32_t priority_ = 0;
  uint32_t device_ = 0;
  Vector<Use> uses_;
  Vector<rondo_task> tasks_;
  Vector<rondo_arg> args_;
  Vector<rondo_tensor> views_;
  Submission placed_;
};

}  // namespace rondo
