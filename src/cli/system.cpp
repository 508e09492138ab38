#include "cli/system.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

namespace rondo::cli {

#ifdef _WIN32

// Text mode would change line ends, and so cut UTF-16 apart.
void prepare_process() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) _setmode(stream, _O_BINARY);
}

void handle_interrupts_once(void (*handler)(int)) {
  for (const int number : {SIGINT, SIGBREAK, SIGTERM}) (void)std::signal(number, handler);
}

bool may_write(const std::filesystem::path& path) { return _waccess(path.c_str(), W_OK) == 0; }
bool may_search(const std::filesystem::path& folder) { return _waccess(folder.c_str(), F_OK) == 0; }
bool put_on_disk(int descriptor) { return _commit(descriptor) == 0; }

#else

// Past a file size limit, a write should fail, so that its temporary file is removed.
void prepare_process() { (void)std::signal(SIGXFSZ, SIG_IGN); }

void handle_interrupts_once(void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

bool may_write(const std::filesystem::path& path) { return access(path.c_str(), W_OK) == 0; }
bool may_search(const std::filesystem::path& folder) { return access(folder.c_str(), X_OK) == 0; }
bool put_on_disk(int descriptor) { return fsync(descriptor) == 0; }

#endif

}  // namespace rondo::cli
