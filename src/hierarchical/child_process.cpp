#include "hierarchical/child_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/array.h"
#include "hierarchical/mailbox.h"
#include "hierarchical/thread_pools.h"

namespace rondo {
namespace {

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

}  // namespace

Status ChildProcess::spawn(const char* program, const Inheritance& inheritance,
                           const Allocator& allocator, rondo_error* error) {
  Vector<const char*> environment(allocator);
  if (!list_environment(environment))
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for a child's environment");
  // Copies that lie above both places, so that filling one cannot overwrite the other.
  Descriptor memory;
  Descriptor doorbell;
  if (!memory.reset(fcntl(inheritance.shared_file, F_DUPFD_CLOEXEC, kDoorbellDescriptor + 1)) ||
      !doorbell.reset(fcntl(inheritance.doorbell, F_DUPFD_CLOEXEC, kDoorbellDescriptor + 1))) {
    return fail_for_lack_of("a file descriptor", errno, error);
  }
  char version[16];
  char offset[24];
  (void)std::snprintf(version, sizeof version, "%u", kProtocolVersion);
  (void)std::snprintf(offset, sizeof offset, "%" PRIu64, inheritance.mailbox_offset);
  const char* arguments[] = {program, RONDO_VERSION_TEXT, version, offset, nullptr};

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
  adopt(pid);
  return RONDO_OK;
}

Status ChildProcess::fork(ServeAsChip serve, const Inheritance& inheritance,
                          const Allocator& allocator, rondo_error* error) {
  ThreadPools pools(allocator);
  if (!pools.find())
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the list of loaded libraries");
  (void)std::fflush(nullptr);  // Or the child would write the same output again.
  const pid_t pid = ::fork();
  if (pid < 0) return fail_for_lack_of("a process", errno, error);
  if (pid == 0) {
    shed_the_parent();
    serve(inheritance.shared, inheritance.mailbox_offset, inheritance.doorbell, &pools);
  }
  adopt(pid);
  return RONDO_OK;
}

void ChildProcess::adopt(pid_t pid) {
  pid_ = pid;
  handle_.reset(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
}

void ChildProcess::kill() const {
  // Someone else's wait() may have freed the number for another process, but never the handle.
  if (handle() >= 0) {
    syscall(SYS_pidfd_send_signal, handle(), SIGKILL, nullptr, 0);
  } else if (is_running()) {
    ::kill(pid_, SIGKILL);
  }
}

bool ChildProcess::reap(std::span<char> how, bool blocks) {
  if (!is_running()) return false;
  int status = 0;
  pid_t ended = 0;
  do {
    ended = waitpid(pid_, &status, blocks ? 0 : WNOHANG);
  } while (ended < 0 && errno == EINTR);
  if (ended == 0) return false;
  if (ended < 0) {
    (void)std::snprintf(how.data(), how.size(), "(pid %d) ended, and was waited for elsewhere",
                        pid_);
  } else if (WIFSIGNALED(status)) {
    const char* name = sigabbrev_np(WTERMSIG(status));
    (void)std::snprintf(how.data(), how.size(), "(pid %d) was killed by signal %d (SIG%s)", pid_,
                        WTERMSIG(status), name == nullptr ? "RT" : name);
  } else {
    (void)std::snprintf(how.data(), how.size(), "(pid %d) exited with status %d", pid_,
                        WEXITSTATUS(status));
  }
  pid_ = 0;
  return true;
}

}  // namespace rondo
