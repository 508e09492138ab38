// Holds kernels to the access that their tasks declare.
//
// Only one kernel runs at a time, so whatever changes during its call is its doing. Stray writes
// are found by comparing with snapshots, and missing ones by poison. A deferred task goes on in a
// thread that the model cannot see, so what it may write is left alone for the rest of the run.
#pragma once

#include "platform.h"
#include "sim/poison.h"
#include "sim/snapshot.h"

namespace rondo::sim {

class AccessCheck {
 public:
  // In place of a core. There, each member of a group is checked as a task of its own.
  static constexpr uint32_t kOnDevice = UINT32_MAX;

  AccessCheck(const Allocator& allocator, const platform::ModelledRun& run)
      : run_(run),
        watched_(allocator),
        inputs_(allocator),
        nearby_(allocator),
        deferred_(allocator),
        exempt_(allocator),
        allowed_(allocator),
        tasks_(allocator),
        marked_(allocator) {}

  void begin_run();
  void note_alloc(std::span<std::byte> memory, bool is_marked);
  void note_submit(const platform::Submitted& submitted);
  // The orchestration, or a copy, may have written anywhere.
  void note_unseen_writes() { is_current_ = false; }

  // Around each stretch of a kernel's running: the whole call, or from one barrier to the next.
  // `nearby` is further memory that it must leave alone, but for its views.
  void before_call(uint32_t core, const platform::Block& block,
                   std::span<const Stretch> nearby = {});
  void after_call(const platform::Block& block, bool has_failed);

  // Once the kernel has returned.
  void end_block(uint32_t core, const platform::Block& block, platform::BlockEnd end);

  // Whether every byte of a nested task's argument is in `stack`, or in one of `own` that allows
  // its access.
  bool lies_within(const rondo_arg& arg, const rondo_args& own, Stretch stack);

 private:
  struct OpenTask {
    rondo_task_id id;
    const void* nested_task;
    uint32_t member;
    uint64_t ended_blocks;
    bool stays_open;
  };

  // Heap memory whose poison must wait until a task is given it.
  struct MarkedBlock {
    Stretch bytes;
    uint8_t mark;
  };

  OpenTask* find_task(uint32_t core, const platform::Block& block);
  void begin_task(uint32_t core, const platform::Block& block);
  template <class Visit>
  void for_each_argument(uint32_t core, const platform::Block& block, Visit visit) const;
  // Whether the task has a view that overlaps `view`, with an access that `counts`.
  bool has_alias(uint32_t core, const platform::Block& block, const rondo_tensor& view,
                 bool (*counts)(uint32_t)) const;
  [[nodiscard]] bool must_be_filled(uint32_t core, const platform::Block& block,
                                    const rondo_arg& arg) const;

  [[nodiscard]] int ring_of(uintptr_t address) const;             // -1 outside the heaps.
  [[nodiscard]] Poison poison_for_heap(uintptr_t address) const;  // Which must lie in one.
  void watch_heap(Stretch stretch);
  [[nodiscard]] bool take_snapshots(const rondo_args& args, std::span<const Stretch> nearby);
  void blame_argument(const platform::Block& block, uint32_t member, size_t index, const char* deed,
                      int64_t offset) const;
  void blame_stray_write(const platform::Block& block, uintptr_t address) const;

  const platform::ModelledRun& run_;
  Snapshot watched_;  // The run's arguments, and the heaps up to `heap_reach_`.
  Snapshot inputs_;   // The IN views of the call in progress.
  Snapshot nearby_;   // The device memory around its views.
  ByteSet deferred_;
  ByteSet exempt_;
  ByteSet allowed_;
  Vector<OpenTask> tasks_;
  Vector<MarkedBlock> marked_;
  size_t heap_reach_[RONDO_RING_COUNT] = {};
  bool is_on_device_ = false;  // Of the call in progress.
  bool is_current_ = false;    // Whether the snapshots can be trusted.
};

}  // namespace rondo::sim
