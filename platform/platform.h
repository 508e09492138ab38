// The port contract: what the core asks of every machine under it. A port defines these functions,
// and the linker chooses the port. parts.h names the further contracts that a port may leave out.
//
// The core never loops on a thread of its own. It hands the port a CoreProgram, whose steps the
// port calls for each core, on real threads or in modelled time. Core 0 is the thread that has the
// worker's turn, and works only inside serve().
#pragma once

#include <rondo/rondo.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <span>

#include "base/allocator.h"
#include "base/build.h"
#include "base/status.h"

namespace rondo::platform {

constexpr uint64_t kForever = UINT64_MAX;
constexpr uint32_t kMaxCores = 4096;
constexpr uint32_t kAnyCube = UINT32_MAX;

// ---- The process ----

const char* name();
rondo_runtime_env default_ring_sizes();
#ifdef _WIN32
// The program's rondo_default_ring_sizes, or null. A DLL cannot refer to it by a weak symbol.
const rondo_runtime_env* exported_ring_sizes();
#endif
const char* environment(const char* variable);  // Null if unset.
Allocator system_allocator();
Allocator page_allocator();  // Never calls malloc, and costs nothing until its memory is touched.
uint64_t now_ns();           // Monotonic wall time.

// Differs between a process and its forked children, once a chip has been created.
uint32_t process_epoch();

// Hints that all of a large block is about to be written, or that little of it may ever be.
// The later hint holds.
void expect_dense_use(void* memory, size_t bytes);
void expect_sparse_use(void* memory, size_t bytes);

// A bit for each processor.
using ProcessorMask = std::array<uint64_t, kMaxCores / 64>;

// ---- Threads ----

uintptr_t thread_id();  // Never 0.

// Sleeps while `word` holds `expected`, for at most `timeout_ns`. It may return early.
void sleep_on(std::atomic<uint32_t>& word, uint32_t expected, uint64_t timeout_ns);
void wake_all(std::atomic<uint32_t>& word);
void wake_any(std::atomic<uint32_t>& word);  // At least one of those that still sleep.

inline void nap(uint64_t ns) {
  std::atomic<uint32_t> never{0};
  sleep_on(never, 0, ns);
}

// A thread's rounding direction, flush-to-zero and traps, as this kind of processor encodes them.
using FloatMode = uint32_t;
FloatMode float_mode();
void set_float_mode(FloatMode mode);  // Cheap if it changes nothing.

// What a run's kernels take over from the thread that asked for the run.
struct Caller {
  FloatMode float_mode = 0;
  uint64_t blocked_signals = 0;

  bool operator==(const Caller&) const = default;
};

Caller describe_caller();  // This thread. It makes a system call.

// Blocks all but faults and the profiler's signal. Returns the mask as it was.
uint64_t block_own_signals();
void set_blocked_signals(uint64_t mask);

// ---- Users' code ----

// What a callback threw, if it did. `text` is left alone otherwise.
struct Thrown {
  bool happened = false;
  char text[kIsMinimal ? 1 : 256];  // A minimal build catches nothing.
};

int32_t call_orchestration(rondo_orchestration_fn orchestration, rondo_orch* orch,
                           const rondo_args* args, void* user_data, Thrown& thrown);
void call_release(void (*release)(void*), void* user_data);

// ---- The chip ----

struct Chip;

struct CoreInfo {
  uint32_t cube;  // Cubes are numbered from 0, and each is a consecutive range of cores.
  uint32_t kind;  // RONDO_CORE_ANY serves every kind.
};

struct ChipInfo {
  uint32_t core_count;
  uint32_t cube_count;
  const CoreInfo* cores;
  bool has_kinds;    // Whether any core is other than RONDO_CORE_ANY.
  bool runs_inline;  // Whether core 0 may run cheap tasks without scheduling them.
  const std::atomic<uint32_t>* sleeper_count;  // While it is 0, wake_one has nothing to do.
  bool is_modelled = false;                    // Whether the last part of this file applies.
  bool cores_take_turns = false;               // The steps of different cores never overlap.
  bool is_seeded = false;                      // seeded_choice() may be other than 0.
};

// The scheduler, as the port sees it. Calls for one core never overlap.
struct CoreProgram {
  void* context;
  // Takes a ready block, if there is one, and runs its kernel through launch().
  bool (*start)(void* context, uint32_t core);
  // Ends what start() began, which releases its dependants.
  void (*finish)(void* context, uint32_t core);
  // Asked once the core counts as a sleeper: 0 if it has work after all, else how long it may sleep
  // unless woken. Whoever adds work later sees the sleeper, and wakes it.
  uint64_t (*idle)(void* context, uint32_t core);
};

// What core 0 waits for in serve().
struct Goal {
  void* context;
  // `idle` says that core 0 has just found nothing to run. Whoever makes it true wakes core 0.
  bool (*reached)(void* context, bool idle);
};

// `options` is at this release's size, with its flags and counts checked.
Status create_chip(const rondo_worker_options& options, const Allocator& allocator, Chip** out,
                   rondo_error* error);
const ChipInfo& chip_info(const Chip& chip);
Status start_cores(Chip& chip, const CoreProgram& program, rondo_error* error);
// Joins every thread, except in a forked child, where there are none.
void stop_cores(Chip& chip);
void destroy_chip(Chip* chip);

// Starts one more thread that stands in for the caller in asynchronous runs; a small build asks
// only once. stop_cores() joins it. RONDO_UNSUPPORTED if such runs must proceed on the threads that
// wait for them.
Status start_driver(Chip& chip, void (*body)(void*), void* context);
bool is_core_thread(const Chip& chip, uintptr_t thread);

// Core 0 brackets each run with these, and all of its tasks are finished by the second. In between,
// kernels on every core see the state of `starter`, or of this thread if that is null. Afterwards
// this thread is as it was, whatever kernels did to its floating-point mode.
void begin_run(Chip& chip, const Caller* starter);
void end_run(Chip& chip);

// ---- Runs that overlap ----
//
// A small build uses none of this. Such runs have schedulers of their own, and are not bracketed as
// above: the core gives their kernels their callers' state.

struct OtherRuns {
  void* context;
  // Asked of each core but core 0, whenever the program's start() has found nothing or may not be
  // asked. The program's idle() answers for these runs too.
  bool (*may_have_work)(void* context, uint32_t core);
  // Runs their tasks, from a thread that blocks the application's signals. False if there was none.
  bool (*work)(void* context, uint32_t core);
};

// Once, from any thread; `runs` lasts until stop_cores(). A modelled chip ignores it.
void share_cores(Chip& chip, const OtherRuns& runs);
// The core of a thread that is_core_thread(). 0 where all cores take turns with core 0, and
// UINT32_MAX for one that only serves devices.
uint32_t core_of_thread(const Chip& chip, uintptr_t thread);
// Moves this thread to core 0's processor, if that is pinned. If true, move_back() follows.
bool move_to_core_zero(const Chip& chip, ProcessorMask& before);
void move_back(const ProcessorMask& before);

// ---- Time, waiting and waking ----

// The clock of device_wall_ns.
uint64_t device_now_ns(const Chip& chip);

// The clock by which the core judges whether tasks are short, and how long it has waited for them.
uint64_t pacing_now_ns(const Chip& chip);

// Spins on `core` until the goal is reached, which it must be once enough of that time has passed.
void spin_until(Chip& chip, uint32_t core, const Goal& goal);

// Works as core 0 until the goal is reached.
void serve(Chip& chip, const Goal& goal);

int32_t launch(Chip& chip, rondo_kernel_fn kernel, const rondo_kernel_call& call, Thrown& thrown);

// Any thread may wake cores. wake_one picks a sleeper in `cube` that serves `kind`; false if none.
bool wake_one(Chip& chip, uint32_t cube, uint32_t kind);
void wake_core(Chip& chip, uint32_t core);

// A kernel's wait for the other blocks of its gang, or for its own tasks: returns once `word` no
// longer holds `expected`. Any thread may signal.
void await_gang(Chip& chip, uint32_t core, std::atomic<uint32_t>& word, uint32_t expected);
void signal_gang(Chip& chip, std::atomic<uint32_t>& word);

// ---- Modelled chips ----
//
// The core uses none of this unless ChipInfo.is_modelled. There, the steps of all cores run one at
// a time, and launch() only takes note of the kernel: the port calls it later, before finish().
// Where the core goes on after launch() by itself, the call returns once the block's time is over.
// Either way it returns 0, and the kernel's result comes through `returned`.

// The block that start() has just launched.
struct Block {
  rondo_kernel_call* call;
  const char* kernel_name;
  uint64_t (*cost_ns)(const rondo_kernel_call*);  // Or null.
  void* cost_user_data;                           // What `cost_ns` expects in the call.
  uint64_t task_block_count;                      // Of all members together.
  uint32_t member_count;
  bool is_gang;
  bool is_on_caller = false;  // Its kernel must be called on the thread that is core 0.
  // Nested tasks bear the id of their ancestor, so this tells those that are open apart.
  const void* nested_task = nullptr;
};

enum class BlockEnd : uint8_t { kDone, kDeferred, kAwaitsChildren };

// A run, and the further steps that the scheduler offers while it lasts.
struct ModelledRun {
  void* context;
  // Whether the core's next start() may launch several blocks, or spin.
  bool (*has_own_list)(void* context, uint32_t core);
  Block (*block)(const rondo_kernel_call* call);  // As its time begins.
  rondo_args (*member_args)(const rondo_kernel_call* call, uint32_t member);
  const char* (*member_name)(const rondo_kernel_call* call, uint32_t member);
  BlockEnd (*returned)(const rondo_kernel_call* call, int32_t code);  // With the kernel's result.
  // Has a core whose own code cannot go on run nested tasks, until the goal is reached.
  void (*stand_in)(void* context, uint32_t core, const Goal& goal);
  // As its time ends. Unless `sample_ns` is 0, the core takes it as that block's measured time.
  void (*block_ends)(void* context, uint32_t core, uint64_t sample_ns);
  void (*fail)(void* context, const rondo_error& error);
  // Other runs play models of their own, and only one at a time may call kernels. The first comes
  // before each stretch of a kernel, and the second as the player leaves a submit. If it
  // `may_give_up`, the first is false when the run halts before its turn comes.
  bool (*enter_kernels)(const rondo_kernel_call* call, bool may_give_up);
  void (*leave_kernels)(void* context);
  // No core has anything to do. Returns how long to sleep, in wall time, before asking again.
  uint64_t (*stands_still)(void* context);
  bool (*overlap)(const rondo_tensor& a, const rondo_tensor& b);  // Never a false "no".
  rondo_args args;
  std::span<std::byte> heaps[RONDO_RING_COUNT];
};

// A task or group that is about to get its edges.
struct Submitted {
  std::span<const rondo_task> members;
  rondo_task_id id;
  const char* kernel_name;
  uint64_t manual_scope;        // The tag of its own scope if that is manual, else 0.
  uint64_t outer_manual_scope;  // That of the outermost manual scope that is open, or 0.
};

void begin_modelled_run(Chip& chip, const ModelledRun& run);
// Adds the model's figures, and its seed if the run has `failed`. Either pointer may be null.
void end_modelled_run(Chip& chip, rondo_run_stats* stats, rondo_error* failed);

// What the orchestration has just done. The other cores advance while a submit takes its time.
void note_submit(Chip& chip, const Submitted& submitted);
// If `is_marked`, a recording has filled it with one byte, to stay until a task is given the block.
void note_alloc(Chip& chip, std::span<std::byte> memory, bool is_marked);
void note_wait(Chip& chip, const rondo_tensor& tensor, uint32_t access);

// The kernel on `core` is about to submit. Its cost so far and that of the submit pass meanwhile.
void note_nested_submit(Chip& chip, uint32_t core);
// False if access is checked, and the argument lies neither within that kernel's own views, as far
// as they allow its access, nor on its stack.
bool may_pass_on(Chip& chip, uint32_t core, const rondo_arg& arg);

// A number fixed by the seed and `key`, to choose by; 0 asks for the usual choice. Any thread.
uint64_t seeded_choice(const Chip& chip, uint64_t key);

}  // namespace rondo::platform
