// The modelled chip: every core is a few states and an entry in an agenda.
//
// Whichever thread has the worker's turn plays all the cores, in the order of virtual time, inside
// serve() and note_submit(). It is the *player*, and only it touches this state. Any other thread
// can but ring the doorbell, which wakes every core.
#pragma once

#include "onboard/caller.h"
#include "sim/access_check.h"
#include "sim/adversary.h"
#include "sim/agenda.h"
#include "sim/coroutine.h"
#include "sim/options.h"
#include "sim/scope_check.h"
#include "sim/sleepers.h"

namespace rondo::sim {

struct Core {
  // What the core does at its next entry in the agenda.
  enum class Step : uint8_t { kLook, kCall, kFinish };

  Step step = Step::kLook;
  platform::Chip* chip = nullptr;

  // The block in hand.
  rondo_kernel_fn kernel = nullptr;
  platform::Thrown* thrown = nullptr;
  platform::Block block{};
  int32_t code = 0;
  uint64_t end_ns = 0;                             // Grows as a kernel is measured.
  const std::atomic<uint32_t>* barrier = nullptr;  // Where it waits.

  Coroutine coroutine;  // For the blocks of gangs.
};

}  // namespace rondo::sim

namespace rondo::platform {

struct Devices;

struct Chip {
  explicit Chip(const Allocator& source)
      : allocator(source), options(source), access_check(source, run), scope_check(source, run) {}

  Allocator allocator;
  sim::Options options;
  ChipInfo info{};
  CoreProgram program{};
  Array<CoreInfo> core_infos;
  Array<uint32_t> cube_starts;  // And the end of the last.
  Array<sim::Core> cores;
  Devices* devices = nullptr;
  uint32_t epoch = 0;
  bool may_have_driver = false;  // A chip of one core starts no thread.

  // The run in progress.
  ModelledRun run{};
  uint64_t now_ns = 0;
  uint64_t entry_count = 0;
  uint64_t busy_ns[sim::kKindCount] = {};
  bool is_hand_ordered = false;  // A task has done without inference. It lasts through replays.
  sim::Agenda agenda;
  sim::Sleepers sleepers;
  sim::Adversary adversary;
  sim::AccessCheck access_check;
  sim::ScopeCheck scope_check;

  // Sequentially consistent. The count is never 0, so that no outside thread skips the doorbell.
  std::atomic<uintptr_t> player{0};
  std::atomic<uint32_t> doorbell{0};
  std::atomic<uint32_t> sleeper_count{1};

  void (*driver_body)(void*) = nullptr;  // Set once the driver runs.
  void* driver_context = nullptr;
  pthread_t driver{};
  ThreadOptions thread_options;
  CoreZero core_zero;
};

}  // namespace rondo::platform

namespace rondo::sim {

using platform::Chip;

// Enters a core's next step in the agenda.
void plan(Chip& chip, uint32_t core, Core::Step step, uint64_t time_ns);

// The same for an actor that is no core. They are numbered on from the cores.
void plan_actor(Chip& chip, uint32_t actor, uint64_t time_ns);

// True if the caller is not the player, and has rung.
bool ring_if_outside(Chip& chip);

// Plays all but core 0 up to `time_ns`.
void play_until(Chip& chip, uint64_t time_ns);

// Starts the core's next block, if there is one, and plans what follows.
bool start_block(Chip& chip, uint32_t index);

// What the options or the kernel say that a core would take. A cost function that throws sets
// `code`.
uint64_t declared_cost_ns(const Options& options, const platform::Block& block,
                          platform::Thrown& thrown, int32_t& code);

// Calls the kernel of the block in hand, or resumes it after a barrier.
void call_block(Chip& chip, uint32_t index);

// Relaxed: a thread needs only to see its own store, or that a later one was not its own.
inline void take_the_stage(Chip& chip) {
  chip.player.store(platform::thread_id(), std::memory_order_relaxed);
}

}  // namespace rondo::sim
