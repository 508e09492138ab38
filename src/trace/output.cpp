#include "trace/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/json_writer.h"
#include "trace/write_all.h"

namespace rondo::trace {
namespace {

constexpr mode_t kFolderMode = 0777, kFileMode = 0666;  // Less the umask.

}  // namespace

Folder::~Folder() {
  if (descriptor_ >= 0) close(descriptor_);
}

Status Folder::create(const std::string& parent, const std::string& name, rondo_error* error) {
  const auto refuse = [&](const std::string& path) {
    return fail(error, RONDO_IO_ERROR, "cannot make the diagnostics folder '%.300s': %s",
                path.c_str(), std::strerror(errno));
  };
  const std::string base = parent + "/" + name;
  for (size_t end = base.find('/', 1); end != base.npos; end = base.find('/', end + 1)) {
    const std::string ancestor = base.substr(0, end);
    if (access(ancestor.c_str(), F_OK) != 0 && mkdir(ancestor.c_str(), kFolderMode) != 0 &&
        errno != EEXIST) {
      return refuse(parent);
    }
  }
  path_ = base;
  for (unsigned copy = 2; mkdir(path_.c_str(), kFolderMode) != 0; ++copy) {
    if (errno != EEXIST) return refuse(path_);
    path_ = base + "." + std::to_string(copy);
  }
  descriptor_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  return descriptor_ >= 0 ? RONDO_OK : refuse(path_);
}

void Folder::add_folder(const char* name) {
  if (mkdirat(descriptor_, name, kFolderMode) != 0) note_errno(name);
}

void Folder::rename(const char* from, const char* to) {
  if (renameat(descriptor_, from, descriptor_, to) != 0) note_errno(to);
}

void Folder::note_errno(const char* name) {
  if (failure_.status != RONDO_OK) return;
  fail(&failure_, RONDO_IO_ERROR, "cannot write '%.300s/%s': %s", path_.c_str(), name,
       std::strerror(errno));
}

void Folder::remove(const char* name) const { unlinkat(descriptor_, name, 0); }

File::File(Folder& folder, std::string name, TimeLimit* limit)
    : folder_(folder),
      name_(std::move(name)),
      limit_(limit),
      buffer_(new char[kBufferBytes]),
      descriptor_(openat(folder.descriptor_, name_.c_str(),
                         O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, kFileMode)) {
  if (descriptor_ < 0) folder_.note_errno(name_.c_str());
}

File::~File() {
  finish();
  if (limit_ != nullptr && std::uncaught_exceptions() > exceptions_) folder_.remove(name_.c_str());
}

bool File::finish() {
  write_through({buffer_.get(), std::exchange(length_, 0)});
  if (descriptor_ < 0) return false;
  // A network file system may tell of a full disk only now.
  if (close(std::exchange(descriptor_, -1)) == 0 || errno == EINTR) return true;
  folder_.note_errno(name_.c_str());
  return false;
}

File& File::operator<<(uint64_t number) {
  constexpr size_t kMostDigits = 20;
  if (kBufferBytes - length_ < kMostDigits) flush();
  char* const digits = &buffer_[length_];
  length_ += static_cast<size_t>(std::to_chars(digits, digits + kMostDigits, number).ptr - digits);
  return *this;
}

File& File::write_long(std::string_view text) {
  flush();
  write_through(text);
  return *this;
}

void File::flush() {
  write_through({buffer_.get(), std::exchange(length_, 0)});
  if (limit_ != nullptr) limit_->check();
}

void File::write_through(std::string_view bytes) {
  if (descriptor_ < 0) return;
  if (const int failure = write_all(descriptor_, bytes)) {
    errno = failure;
    folder_.note_errno(name_.c_str());
    close(std::exchange(descriptor_, -1));
  }
}

std::string quoted(std::string_view text) {
  std::string out(json::Writer({}).string(text).length(), '\0');
  json::Writer(out).string(text);
  return out;
}

std::string_view shortened(std::string_view name) {
  constexpr size_t kMostBytes = 256;
  size_t length = 0;
  while (length < name.size()) {
    const size_t next = length + std::max<size_t>(json::utf8_length(name.substr(length)), 1);
    if (next > kMostBytes) break;
    length = next;
  }
  return name.substr(0, length);
}

}  // namespace rondo::trace
