#include "cli/files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "base/json_source.h"
#include "cli/failure.h"
#include "cli/system.h"

namespace rondo::cli {
namespace {

std::string last_error() { return std::generic_category().message(errno); }

[[noreturn]] void cannot_write(const Path& path, const std::string& reason = last_error()) {
  throw Failure(kWriteFailed, "cannot write " + path.string() + ": " + reason);
}

// That of the file being replaced, else what a new file would get.
mode_t mode_for(const Path& path) {
  struct stat old {};
  if (stat(path.string().c_str(), &old) == 0) return old.st_mode & 0777U;
  const mode_t mask = umask(0);
  umask(mask);
  return 0666U & ~mask;
}

}  // namespace

std::ifstream open_input(const Path& path) {
  std::error_code ignored;
  if (is_directory(path, ignored)) refuse("cannot read " + path.string() + ": it is a directory");
  std::ifstream in(path.c_str(), std::ios::binary);
  if (!in) refuse("cannot read " + path.string() + ": " + last_error());
  return in;
}

std::string read_json_text(std::istream& in) {
  std::string text(json::kMaxBytes + 1, '\0');
  in.read(text.data(), std::ssize(text));
  text.resize(static_cast<size_t>(in.gcount()));
  return text;
}

std::string read_json_text(const Path& path) {
  std::ifstream in = open_input(path);
  std::string text = read_json_text(in);
  if (in.bad()) refuse("cannot read " + path.string() + ": " + last_error());
  return text;
}

void flush_standard_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) cannot_write("standard output");
}

Path resolve_output(const Path& path) {
  std::error_code failure;
  Path target = weakly_canonical(absolute(path), failure);
  if (failure) cannot_write(path, failure.message());
  if (exists(target, failure)) {
    if (!is_regular_file(target, failure)) cannot_write(path, "it is not a regular file");
    if (!may_write(target)) cannot_write(path);
  }
  if (!is_directory(target.parent_path(), failure)) {
    cannot_write(path, "the directory " + target.parent_path().string() + " does not exist");
  }
  if (!may_write(target.parent_path()) || !may_search(target.parent_path())) cannot_write(path);
  return target;
}

void check_output(const Path& path, const std::vector<Path>& inputs) {
  const Path target = resolve_output(path);
  for (const Path& input : inputs) {
    std::error_code ignored;
    if (equivalent(target, input, ignored))
      refuse(path.string() + " is an input; name another output");
  }
}

StagedFile::StagedFile(const Path& path)
    : target_(resolve_output(path)),
      temporary_((target_.parent_path() / ".rondo-XXXXXX").string()),
      descriptor_(mkstemp(temporary_.data())) {
  if (descriptor_ < 0) cannot_write(target_);
  (void)chmod(temporary_.c_str(), mode_for(target_));  // Some file systems have no modes.
}

StagedFile::~StagedFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void StagedFile::write(std::span<const char> bytes) {
  while (!bytes.empty()) {
    const auto count = static_cast<unsigned>(std::min<size_t>(bytes.size(), 1U << 30));
    const ssize_t written = ::write(descriptor_, bytes.data(), count);
    if (written < 0 && errno != EINTR) cannot_write(target_);
    if (written > 0) bytes = bytes.subspan(static_cast<size_t>(written));
  }
}

void StagedFile::finish() {
  if (descriptor_ < 0) return;
  if (!put_on_disk(descriptor_) || close(std::exchange(descriptor_, -1)) != 0)
    cannot_write(target_);
}

void StagedFile::commit() {
  finish();
  std::error_code failure;
  std::filesystem::rename(Path(temporary_), target_, failure);
  if (failure) cannot_write(target_, failure.message());
  temporary_.clear();
}

}  // namespace rondo::cli
