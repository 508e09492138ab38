// Takes a run's notes. It times kernels by standing in for their functions, which serves scheduled,
// inline and replayed tasks alike, and costs other runs nothing.
#pragma once

#include "orchestrator/orchestrator.h"
#include "trace/records.h"

namespace rondo::trace {

class ArgsDump;

class Recorder final : public RunObserver {
 public:
  // Which notes are wanted.
  struct Wants {
    bool graph = false;  // With its stalls.
    bool slices = false;
    bool submits = false;
    bool samples = false;
    bool scopes = false;
    ArgsDump* dump = nullptr;
  };

  Recorder(Scheduler& scheduler, const Orchestrator& orchestrator)
      : scheduler_(scheduler),
        run_(orchestrator.run().state),
        rings_(orchestrator.run().rings()),
        child_count_(orchestrator.child_count()) {}

  // May throw std::bad_alloc, and is then not attached.
  void attach(std::span<Kernel> kernels, const Wants& wants);
  void detach();
  // After that: gives each stream that did any work a lane. May throw std::bad_alloc.
  void add_stream_lanes();

  [[nodiscard]] const Records& records() const { return records_; }
  // For want of memory.
  [[nodiscard]] bool has_lost_notes() const {
    return has_lost_notes_.load(std::memory_order_relaxed) ||
           records_.log.result() != LogResult::kDone;
  }

  void graph_begins() override;
  void replays(const Recording& recording) { records_.replayed = &recording; }
  void orchestration_ends() override;
  void last_task_ends() override;
  void graph_ends() override;
  void submit_begins(const Submission& submission) override;
  void submit_ends() override;
  void scope_begins(bool manual) override;
  void scope_ends() override;
  void allocates(std::byte* memory, uint64_t bytes) override;
  void releases(uint32_t ring, std::byte* memory, uint64_t bytes) override;
  void waits_for(const rondo_tensor& tensor, uint32_t access) override;
  void stall_begins(Resource resource) override;
  void reclaims() override { sample_rings(); }
  void stall_ends() override;
  void kernel_pauses(const rondo_kernel_call& call) override;
  void kernel_resumes(const rondo_kernel_call& call) override;
  void modelled_block_begins(uint32_t core) override;
  void modelled_block_ends(uint32_t core) override;
  void completes(rondo_task_id task) override;
  void child_begins(TaskPlan& plan, uint32_t member, uint32_t child) override;
  void child_takes_over(uint32_t child) override;
  void child_ends(TaskPlan& plan, uint32_t child) override;
  void device_work(const DeviceWork& work) override;

 private:
  static Recorder& of(const ActiveCall& active) {
    return *static_cast<Recorder*>(active.run().observer);
  }
  static int32_t call_and_time(const rondo_kernel_call* call);
  static int32_t call_and_dump(const rondo_kernel_call* call);

  template <class T>
  bool keep(Vector<T>& notes, const T& note) {
    if (notes.push(note)) [[likely]]
      return true;
    has_lost_notes_.store(true, std::memory_order_relaxed);
    return false;
  }
  [[nodiscard]] Ticks now() const { return records_.clock.now(); }
  [[nodiscard]] uint32_t ring_index() const {
    return std::min<uint32_t>(depth_, RONDO_RING_COUNT - 1);
  }
  Lane& lane_of(uint32_t child) { return lanes_[scheduler_.chip_info().core_count + child]; }
  void end_slice(const ActiveCall& active, bool has_deferred);
  void open_scope();
  ScopeUse* scope_at(uint32_t depth);
  void sample_rings();

  // Read by every core, and written only between runs.
  Scheduler& scheduler_;
  RunState& run_;
  Rings rings_;
  uint32_t child_count_;
  Wants wants_;
  std::span<Kernel> kernels_;
  std::vector<rondo_kernel_fn> functions_;  // The kernels' own.
  std::span<Lane> lanes_;
  std::atomic<bool> has_lost_notes_{false};  // Relaxed: the run's end publishes it.

  alignas(kCacheLine) Records records_;

  // The orchestration's.
  alignas(kCacheLine) uint64_t submit_count_ = 0;
  Ticks submit_begin_ = 0;
  Stall stall_{};
  uint32_t depth_ = 0;
  uint32_t scope_count_ = 0;
  uint32_t open_scopes_[RONDO_MAX_SCOPE_DEPTH + 1] = {};
  rondo_runtime_env sampled_{};

  Mutex completions_mutex_;
  // Modelled time for outside threads, which may not read the chip's. Relaxed: it orders nothing.
  std::atomic<Ticks> modelled_now_{0};
};

}  // namespace rondo::trace
