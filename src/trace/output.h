// A run's folder, and the files in it. The folder keeps the first failure, so writers need not
// check each step. Any of this may throw std::bad_alloc.
#pragma once

#include <exception>
#include <memory>
#include <string>
#include <string_view>

#include "files.h"
#include "trace/time_limit.h"

namespace rondo::trace {

class Folder {
 public:
  Folder() = default;
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  // Makes a new folder under `parent`, called `name` with a number after it if that is taken.
  Status create(const std::string& parent, const std::string& name, rondo_error* error);
  void add_folder(const char* name);
  void rename(const char* from, const char* to);

  void remove(const char* name) const;
  [[nodiscard]] const rondo_error& failure() const { return failure_; }

 private:
  friend class File;

  bool note(int failure, const char* name);  // False if `failure`, an errno, is not 0.

  std::string path_;
  platform::Handle handle_ =
      platform::kNoHandle;  // So that a change of directory during the run does no harm.
  rondo_error failure_{};
};

// Written whole by the time it is destroyed. With a `limit`, writing may throw OutOfTime. Such a
// file is removed if any exception cuts it short, since no reader could open it.
class File {
 public:
  File(Folder& folder, std::string name, TimeLimit* limit);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  File& operator<<(std::string_view text) {
    if (text.size() > kBufferBytes - length_) [[unlikely]]
      return write_long(text);
    length_ += text.copy(&buffer_[length_], text.size());
    return *this;
  }
  File& operator<<(uint64_t number);

  // Ends it now. False if it is not whole.
  bool finish();

 private:
  static constexpr size_t kBufferBytes = 64 << 10;

  File& write_long(std::string_view text);
  void flush();
  void write_through(std::string_view bytes);

  Folder& folder_;
  std::string name_;
  TimeLimit* limit_;
  int exceptions_ = std::uncaught_exceptions();  // Those in flight when it was made.
  std::unique_ptr<char[]> buffer_;
  size_t length_ = 0;
  platform::Handle handle_ = platform::kNoHandle;
};

// As a JSON string, with its quotes.
std::string quoted(std::string_view text);

constexpr std::string_view truth(bool value) { return value ? "true" : "false"; }

// The start of a name, for places with little room; it ends between characters.
std::string_view shortened(std::string_view name);

}  // namespace rondo::trace
