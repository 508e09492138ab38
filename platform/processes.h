// The port contract for the part "processes": the children of hosts, and what pods need beside MPI.
#pragma once

#include "fabric.h"
#include "files.h"
#include "platform.h"

namespace rondo::platform {

// ---- Threads ----

// A thread that is no core, for hosts and pods. It stays where it is until it has been joined.
struct Thread {
  uintptr_t handle;
  const char* name;
  void (*body)(void*);
  void* context;
};

[[nodiscard]] bool start_thread(Thread& thread, const char* name, void (*body)(void*),
                                void* context);
void join_thread(Thread& thread);

void yield_processor();

// The processors that a worker made on this thread may use: the thread's affinity, or all of
// OpenMP's places if OpenMP has bound the thread to one. Empty if the system does not say.
ProcessorMask allowed_processors();

// For a child process: keeps this thread, and the workers that it makes, to these processors.
void confine_to_processors(std::span<const uint64_t> mask);

// ---- Files that come with the library ----

constexpr size_t kMaxPathBytes = 4096;
using Path = char[kMaxPathBytes];

// Looks for `relative` under RONDO_LIBRARY_DIR if that is set. Otherwise it tries the library's own
// folder, which in a static link is the program's, and then the one it was configured to go to.
Status find_neighbour(const char* relative, Path& out, rondo_error* error);
// False if there is no such file.
bool make_absolute(const char* path, Path& out);

// Loads librondo_mpi for good, and calls it.
Status open_fabric(int32_t communicator, Fabric** out, rondo_error* error);

// ---- Shared memory ----

// A nameless file that is mapped whole. It is far larger than the machine's memory, and its pages
// cost nothing until they are touched.
struct SharedFile {
  Handle handle = kNoHandle;
  std::span<std::byte> bytes;
};

// close_shared_file() follows, even after a failure.
Status create_shared_file(SharedFile& out, rondo_error* error);
void close_shared_file(SharedFile& file);
// Returns the whole pages of a large shared block to the system; they then read as zeros.
void discard_shared_pages(void* memory, size_t bytes);

// Like sleep_on() and wake_all(), for one sleeper in another process.
void sleep_on_shared(std::atomic<uint32_t>& word, uint32_t expected);
void wake_shared(std::atomic<uint32_t>& word);

// ---- Children ----

// What a parent sleeps on: a doorbell that it shares with its children, and their deaths.
struct Watch {
  Handle doorbell = kNoHandle;
  Handle deaths = kNoHandle;
  std::atomic<bool> polls{false};  // Relaxed: a sleep that misses it is followed by the next.
};

// close_watch() follows, even after a failure.
Status open_watch(Watch& out, rondo_error* error);
void close_watch(Watch& watch);
bool sleep_on_watch(Watch& watch, uint64_t patience_ns);  // True if a child may have ended.
void ring(Handle doorbell);                               // Any thread, of parent or child.

struct Process {
  uint64_t id = 0;  // 0 unless it is running, or has ended and not been reaped.
  Handle handle = kNoHandle;
};

// Both kinds of child hold the pools of numerical libraries to one thread, unless the user's
// environment says otherwise, and do not see Ctrl-C before disregard_interrupts().
// `arguments` begins with the program's path, and ends in a null.
Status spawn_child(const char* const* arguments, const SharedFile& shared, Watch& watch,
                   const Allocator& allocator, Process& out, rondo_error* error);
// The child calls `body`, which must end in end_process().
Status fork_child(void (*body)(void*), void* context, Watch& watch, const Allocator& allocator,
                  Process& out, rondo_error* error);

void kill_child(const Process& child);
void await_child(const Process& child, uint32_t patience_ns);  // May return early.
// True if it has ended, which `how` then describes. It leaves no zombie.
bool reap_child(Process& child, Watch& watch, std::span<char> how, bool blocks);
// For a copy of the parent that the application forked, whose child this is not.
void abandon_child(Process& child);

// ---- In a child ----

// What spawn_child() handed down. It closes all else that came from the parent.
Status take_inheritance(std::span<std::byte>& shared, Handle& doorbell, rondo_error* error);
// After a fork, on each thread that will run kernels.
void limit_inherited_thread_pools();
// What Ctrl-C means is for the parent to say. Programs that kernels start still get it.
void disregard_interrupts();
uint64_t parent_process_id();
// Runs no exit handlers, which after a fork are the parent's.
[[noreturn]] void end_process(int status);

}  // namespace rondo::platform
