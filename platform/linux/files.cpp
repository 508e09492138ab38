#include "files.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <ctime>

namespace rondo::platform {
namespace {

constexpr mode_t kFolderMode = 0777, kFileMode = 0666;  // Less the umask.

int descriptor_of(Handle handle) { return static_cast<int>(handle); }
int errno_of(Handle result) { return result < 0 ? errno : 0; }

int write_until_done(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd target{descriptor, POLLOUT, 0};
      poll(&target, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

}  // namespace

int make_ancestors(const char* path) {
  char ancestor[PATH_MAX];
  if (std::snprintf(ancestor, sizeof ancestor, "%s", path) >= PATH_MAX) return ENAMETOOLONG;
  for (char* end = ancestor; *end != '\0' && (end = std::strchr(end + 1, '/')) != nullptr;
       *end = '/') {
    *end = '\0';
    const int failure = access(ancestor, F_OK) == 0 ? 0 : make_folder(ancestor);
    if (failure != 0 && failure != EEXIST) return failure;
  }
  return 0;
}

int make_folder(const char* path) { return errno_of(mkdir(path, kFolderMode)); }

int open_folder(const char* path, Handle& out) {
  out = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  return errno_of(out);
}

void close_folder(Handle folder) { close(descriptor_of(folder)); }

int make_folder_in(Handle folder, const char* name) {
  return errno_of(mkdirat(descriptor_of(folder), name, kFolderMode));
}

int create_file_in(Handle folder, const char* name, Handle& out) {
  out = openat(descriptor_of(folder), name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, kFileMode);
  return errno_of(out);
}

int rename_in(Handle folder, const char* from, const char* to) {
  return errno_of(renameat(descriptor_of(folder), from, descriptor_of(folder), to));
}

void remove_in(Handle folder, const char* name) { unlinkat(descriptor_of(folder), name, 0); }

// SIGPIPE and SIGXFSZ go to the thread that wrote. So it blocks them meanwhile, and takes the one
// that it caused. One that was pending already is the program's, and stays.
int write_all(Handle file, std::string_view bytes) {
  if (bytes.empty()) return 0;
  sigset_t signals, mask, pending;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, &mask);
  sigpending(&pending);
  const int failure = write_until_done(descriptor_of(file), bytes);
  const int caused = failure == EPIPE ? SIGPIPE : SIGXFSZ;
  if ((failure == EPIPE || failure == EFBIG) && sigismember(&pending, caused) == 0) {
    sigemptyset(&signals);
    sigaddset(&signals, caused);
    const timespec at_once{};
    while (sigtimedwait(&signals, nullptr, &at_once) < 0 && errno == EINTR) {
    }
  }
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  return failure;
}

int close_file(Handle file) {
  return close(descriptor_of(file)) == 0 || errno == EINTR ? 0 : errno;
}

Handle standard_error() { return STDERR_FILENO; }

bool await_room(Handle file, uint32_t patience_ms) {
  pollfd target{descriptor_of(file), POLLOUT, 0};
  const int ready = poll(&target, 1, static_cast<int>(patience_ms));
  return ready > 0 || (ready < 0 && errno != EINTR);
}

uint64_t system_process_id() { return static_cast<uint64_t>(getpid()); }

uint64_t system_thread_id() { return static_cast<uint64_t>(syscall(SYS_gettid)); }

// Linux keeps time by the counter only if it is.
bool is_counter_steady() {
  const int file = open("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                        O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  char name[8];
  const ssize_t length = read(file, name, sizeof name);
  close(file);
  return length > 0 && std::string_view(name, static_cast<size_t>(length)) == "tsc\n";
}

void call_in_forked_children(void (*function)()) { pthread_atfork(nullptr, nullptr, function); }

}  // namespace rondo::platform
