// The modelled chip: every core is a few states and an entry in an agenda.
//
// Whichever thread has the worker's turn plays all the cores, in the order of virtual time, inside
// serve() and note_submit(). It is the *player*, and only it touches this state. Any other thread
// can but ring the doorbell, which wakes every core.
//
// Mostly the player calls a core's start() and finish() itself. Code that launches kernels one
// after another, or spins, is run as it is and *waits* inside the port instead: core 0 by playing
// the others meanwhile, and any other core as a paused coroutine.
//
// A kernel that makes tasks waits too. Nobody knows that beforehand, so a run's first such kernel
// is on the player's stack, and waits by playing the others; later kernels get coroutines. If that
// first one is not core 0's, it *buries* core 0, whose own code lies beneath it. Its tasks may need
// core 0, so until it returns, a coroutine stands in for that core.
#pragma once

#include "onboard/caller.h"
#include "onboard/drivers.h"
#include "sim/access_check.h"
#include "sim/adversary.h"
#include "sim/agenda.h"
#include "sim/coroutine.h"
#include "sim/options.h"
#include "sim/scope_check.h"
#include "sim/sleepers.h"

namespace rondo::sim {

// A nested kernel's takes the place of its caller's, until it is over.
struct BlockInHand {
  bool is_stepped = false;  // The player has called start(), and will call finish().
  const rondo_kernel_call* call = nullptr;
  rondo_kernel_fn kernel = nullptr;
  platform::Thrown* thrown = nullptr;
  platform::Block block{};
  int32_t code = 0;
  uint64_t cost_ns = 0;
  uint64_t paced_ns = 0;
  uint32_t drags_left = 0;
  uint64_t began_ns = 0;  // In wall time, if its kernel is being measured.
  uint64_t end_ns = 0;    // Grows as a kernel is measured.
  bool is_in_call = false;
  bool is_called_by_launch = false;  // On the coroutine that launched it, and not by the player.
  const void* stack_top = nullptr;   // Of its kernel's call.
};

struct Core {
  // What the core does at its next entry in the agenda.
  enum class Step : uint8_t { kLook, kRest, kDrag, kCall, kFinish, kGoOn };

  Step step = Step::kLook;
  platform::Chip* chip = nullptr;
  uint32_t index = 0;
  enum class Errand : uint8_t { kCall, kOwnList, kStandIn };
  Errand errand = Errand::kCall;  // Of its coroutine.
  bool is_on_coroutine = false;   // That has begun its errand, and not ended it.
  const platform::Goal* spin_goal = nullptr;

  BlockInHand hand;
  const std::atomic<uint32_t>* barrier = nullptr;  // Where it waits.

  Coroutine coroutine;  // For kernels that may wait, and for a list of its own.

  [[nodiscard]] bool coroutine_is_here() const {
    return coroutine.thread_id() == platform::thread_id();
  }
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
  uint64_t pacing_ns = 0;        // It stands still unless the seed takes shortcuts.
  uint64_t alarm_ns = kForever;  // When on that clock `napper` wakes.
  uint32_t napper = 0;
  uint32_t spinner_count = 0;
  uint64_t entry_count = 0;
  uint64_t busy_ns[sim::kKindCount] = {};
  bool has_nested = false;       // A kernel has submitted.
  uint32_t burying_core = 0;     // 0 for none.
  bool is_submitting = false;    // Core 0 plays the others with no entry of its own in the agenda.
  bool is_core_0_due = false;    // It is buried, and there was no thread to stand in for it.
  bool is_hand_ordered = false;  // A task has done without inference. It lasts through replays.
  sim::Agenda agenda;
  sim::Sleepers sleepers;
  sim::Adversary adversary;
  sim::AccessCheck access_check;
  sim::ScopeCheck scope_check;

  // Sequentially consistent, as onboard.
  std::atomic<uintptr_t> player{0};
  std::atomic<uint32_t> doorbell{0};
  std::atomic<uint32_t> sleeper_count{0};

  Drivers drivers;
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

// Has a core that waits in await_gang() look again.
void end_wait(Chip& chip, uint32_t index);

// Moves the pacing clock on, which may wake a core.
void advance_pacing(Chip& chip, uint64_t ns);

// On the core's own stack: returns at its next kFinish or kGoOn.
void wait_in_place(Chip& chip, uint32_t index);
// Goes on with the core's coroutine, or begins it with its errand.
void resume(Chip& chip, uint32_t index);
// False if the system refuses a thread, which fails the run.
bool prepare_coroutine(Chip& chip, Core& core, Core::Errand errand);
// In place of the going on of core 0, while it is buried.
void stand_in_for_core_0(Chip& chip);

// Starts the core's next block, if there is one, and plans what follows.
bool start_block(Chip& chip, uint32_t index);

// Lets the block in hand drag on, or begins its time.
void drag_block(Chip& chip, uint32_t index);
// At the end of its time.
void end_block(Chip& chip, uint32_t index);

// What the options or the kernel say that a core would take. A cost function that throws sets
// `code`.
uint64_t declared_cost_ns(const Options& options, const platform::Block& block,
                          platform::Thrown& thrown, int32_t& code);

// Calls the kernel of the block in hand.
void call_block(Chip& chip, uint32_t index);

// For a kernel: lets the other cores act until the core's next kGoOn.
void pause_kernel(Chip& chip, uint32_t index);

// Relaxed: a thread needs only to see its own store, or that a later one was not its own.
inline void take_the_stage(Chip& chip) {
  chip.player.store(platform::thread_id(), std::memory_order_relaxed);
}

}  // namespace rondo::sim
