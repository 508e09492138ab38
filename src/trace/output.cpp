#include "trace/output.h"

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/json_writer.h"

namespace rondo::trace {

Folder::~Folder() {
  if (handle_ != platform::kNoHandle) platform::close_folder(handle_);
}

Status Folder::create(const std::string& parent, const std::string& name, rondo_error* error) {
  const auto refuse = [&](const std::string& path, int failure) {
    return fail(error, RONDO_IO_ERROR, "cannot make the diagnostics folder '%.300s': %s",
                path.c_str(), std::strerror(failure));
  };
  const std::string base = parent + "/" + name;
  int failure = platform::make_ancestors(base.c_str());
  if (failure != 0) return refuse(parent, failure);
  path_ = base;
  for (unsigned copy = 2; (failure = platform::make_folder(path_.c_str())) == EEXIST; ++copy)
    path_ = base + "." + std::to_string(copy);
  if (failure == 0) failure = platform::open_folder(path_.c_str(), handle_);
  return failure == 0 ? RONDO_OK : refuse(path_, failure);
}

void Folder::add_folder(const char* name) { note(platform::make_folder_in(handle_, name), name); }

void Folder::rename(const char* from, const char* to) {
  note(platform::rename_in(handle_, from, to), to);
}

bool Folder::note(int failure, const char* name) {
  if (failure != 0 && failure_.status == RONDO_OK) {
    fail(&failure_, RONDO_IO_ERROR, "cannot write '%.300s/%s': %s", path_.c_str(), name,
         std::strerror(failure));
  }
  return failure == 0;
}

void Folder::remove(const char* name) const { platform::remove_in(handle_, name); }

File::File(Folder& folder, std::string name, TimeLimit* limit)
    : folder_(folder), name_(std::move(name)), limit_(limit), buffer_(new char[kBufferBytes]) {
  folder_.note(platform::create_file_in(folder.handle_, name_.c_str(), handle_), name_.c_str());
}

File::~File() {
  finish();
  if (limit_ != nullptr && std::uncaught_exceptions() > exceptions_) folder_.remove(name_.c_str());
}

bool File::finish() {
  write_through({buffer_.get(), std::exchange(length_, 0)});
  if (handle_ == platform::kNoHandle) return false;
  // A network file system may tell of a full disk only now.
  return folder_.note(platform::close_file(std::exchange(handle_, platform::kNoHandle)),
                      name_.c_str());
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
  if (handle_ != platform::kNoHandle &&
      !folder_.note(platform::write_all(handle_, bytes), name_.c_str()))
    platform::close_file(std::exchange(handle_, platform::kNoHandle));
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
