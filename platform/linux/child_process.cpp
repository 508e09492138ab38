// Starting and ending a host's children, and what they do first.
#include <poll.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/array.h"
#include "linux/descriptor.h"
#include "linux/thread_pools.h"
#include "processes.h"

namespace rondo::platform {
namespace {

// Where a spawned child finds what it inherits.
constexpr int kSharedMemoryDescriptor = 3;
constexpr int kDoorbellDescriptor = 4;

const ThreadPools* inherited_pools = nullptr;  // In a forked child, set before it starts a thread.

// A copy that lies above both of those places, so that filling one cannot overwrite the other.
class RaisedCopy {
 public:
  explicit RaisedCopy(Handle original)
      : number_(fcntl(static_cast<int>(original), F_DUPFD_CLOEXEC, kDoorbellDescriptor + 1)) {}
  RaisedCopy(const RaisedCopy&) = delete;
  RaisedCopy& operator=(const RaisedCopy&) = delete;
  ~RaisedCopy() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

bool list_environment(Vector<const char*>& entries) {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (!entries.push(*entry)) return false;
  }
  for (const std::string_view assignment : kThreadDefaults) {
    if (!is_set(assignment) && !entries.push(assignment.data())) return false;
  }
  return entries.push(nullptr);
}

// Ctrl-C reaches the whole process group. It is held back until the child has a handler for it.
sigset_t blocked_in_children() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  return signals;
}

void shed_the_parent() {
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
      (void)std::signal(number, SIG_DFL);
  }
  const sigset_t blocked = blocked_in_children();
  pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
  for (const std::string_view assignment : kThreadDefaults) {
    if (!is_set(assignment)) putenv(const_cast<char*>(assignment.data()));
  }
}

void adopt(pid_t pid, Watch& watch, Process& out) {
  out.id = static_cast<uint64_t>(pid);
  keep_descriptor(out.handle, static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  epoll_event event{EPOLLIN, {}};
  if (epoll_ctl(static_cast<int>(watch.deaths), EPOLL_CTL_ADD, static_cast<int>(out.handle),
                &event) == 0)
    return;
  watch.polls.store(true, std::memory_order_relaxed);  // The kernel has no such handles.
  ring(watch.doorbell);
}

void describe_end(pid_t pid, int status, std::span<char> how) {
  if (!WIFSIGNALED(status)) {
    (void)std::snprintf(how.data(), how.size(), "(pid %d) exited with status %d", pid,
                        WEXITSTATUS(status));
    return;
  }
#ifdef __GLIBC__
  const char* lead = "SIG";
  const char* name = sigabbrev_np(WTERMSIG(status));
#else
  const char* lead = "";
  const char* name = strsignal(WTERMSIG(status));
#endif
  (void)std::snprintf(how.data(), how.size(), "(pid %d) was killed by signal %d (%s%s)", pid,
                      WTERMSIG(status), lead, name == nullptr ? "RT" : name);
}

}  // namespace

bool make_absolute(const char* path, Path& out) { return realpath(path, out) != nullptr; }

Status spawn_child(const char* const* arguments, const SharedFile& shared, Watch& watch,
                   const Allocator& allocator, Process& out, rondo_error* error) {
  const char* program = arguments[0];
  Vector<const char*> environment(allocator);
  if (!list_environment(environment))
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for a child's environment");
  const RaisedCopy memory(shared.handle);
  const RaisedCopy doorbell(watch.doorbell);
  if (memory.get() < 0 || doorbell.get() < 0)
    return fail_for_lack_of("a file descriptor", errno, error);

  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  const sigset_t blocked = blocked_in_children();
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  int failure = posix_spawn_file_actions_adddup2(&actions, memory.get(), kSharedMemoryDescriptor);
  if (failure == 0)
    failure = posix_spawn_file_actions_adddup2(&actions, doorbell.get(), kDoorbellDescriptor);
  pid_t pid = 0;
  if (failure == 0) {
    failure = posix_spawn(&pid, program, &actions, &attributes, const_cast<char**>(arguments),
                          const_cast<char**>(environment.data()));
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    fail_for_lack_of("a process", failure, error);
    return prefix(error, RONDO_OUT_OF_MEMORY, "\"%.300s\": ", program);
  }
  adopt(pid, watch, out);
  return RONDO_OK;
}

Status fork_child(void (*body)(void*), void* context, Watch& watch, const Allocator& allocator,
                  Process& out, rondo_error* error) {
  ThreadPools pools(allocator);
  if (!pools.find())
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the list of loaded libraries");
  (void)std::fflush(nullptr);  // Or the child would write the same output again.
  const pid_t pid = fork();
  if (pid < 0) return fail_for_lack_of("a process", errno, error);
  if (pid == 0) {
    shed_the_parent();
    inherited_pools = &pools;
    body(context);
  }
  adopt(pid, watch, out);
  return RONDO_OK;
}

void kill_child(const Process& child) {
  // Someone else's wait() may have freed the number for another process, but never the handle.
  if (child.handle != kNoHandle) {
    syscall(SYS_pidfd_send_signal, static_cast<int>(child.handle), SIGKILL, nullptr, 0);
  } else if (child.id != 0) {
    kill(static_cast<pid_t>(child.id), SIGKILL);
  }
}

void await_child(const Process& child, uint32_t patience_ns) {
  const timespec timeout{0, static_cast<long>(patience_ns)};
  pollfd source{static_cast<int>(child.handle), POLLIN, 0};
  ppoll(&source, 1, &timeout, nullptr);
}

bool reap_child(Process& child, Watch& watch, std::span<char> how, bool blocks) {
  if (child.id == 0) return false;
  const auto pid = static_cast<pid_t>(child.id);
  int status = 0;
  pid_t ended = 0;
  do {
    ended = waitpid(pid, &status, blocks ? 0 : WNOHANG);
  } while (ended < 0 && errno == EINTR);
  if (ended == 0) return false;
  if (ended < 0) {
    (void)std::snprintf(how.data(), how.size(), "(pid %d) ended, and was waited for elsewhere",
                        pid);
  } else {
    describe_end(pid, status, how);
  }
  // Forked siblings hold the handle too, so closing it would not take it out of the set.
  epoll_ctl(static_cast<int>(watch.deaths), EPOLL_CTL_DEL, static_cast<int>(child.handle), nullptr);
  close_descriptor(child.handle);
  child.id = 0;
  return true;
}

void abandon_child(Process& child) { close_descriptor(child.handle); }

Status take_inheritance(std::span<std::byte>& shared, Handle& doorbell, rondo_error* error) {
  shared = map_shared_file(kSharedMemoryDescriptor);
  if (shared.empty()) return fail_for_lack_of("the host's shared memory", errno, error);
  doorbell = kDoorbellDescriptor;
  // Neither the parent's files nor these two are for whatever a kernel may start.
  close(kSharedMemoryDescriptor);
  fcntl(kDoorbellDescriptor, F_SETFD, FD_CLOEXEC);
  syscall(SYS_close_range, kDoorbellDescriptor + 1, ~0U, 0);
  return RONDO_OK;
}

void limit_inherited_thread_pools() { inherited_pools->limit(); }

// A handler that does nothing ends with an exec, where
// a blocked or ignored signal would pass to the programs that kernels start.
void disregard_interrupts() {
  struct sigaction action {};
  if (sigaction(SIGINT, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
    action = {};
    action.sa_handler = [](int /*number*/) {};
    action.sa_flags = SA_RESTART;
    sigaction(SIGINT, &action, nullptr);
  }
  set_blocked_signals(0);
}

uint64_t parent_process_id() { return static_cast<uint64_t>(getppid()); }

void end_process(int status) { _exit(status); }

}  // namespace rondo::platform
