// Reading input files, and writing outputs whole or not at all.
#pragma once

#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <vector>

namespace rondo::cli {

// Takes text as UTF-8. On Windows, GCC 12's path would take each byte for a character, though its
// string() gives UTF-8.
class Path : public std::filesystem::path {
 public:
  Path() = default;
  Path(std::filesystem::path other) : path(std::move(other)) {}
  Path(const std::string& text) : path(std::u8string(text.begin(), text.end())) {}
  Path(const char* text) : Path(std::string(text)) {}
};

// Opens a file for binary reading, or refuses it by name.
std::ifstream open_input(const Path& path);

// Reads until just past the JSON reader's limit, which then refuses the text.
std::string read_json_text(std::istream& in);
std::string read_json_text(const Path& path);

// Throws if anything printed so far could not be written.
void flush_standard_output();

// The file that writing to `path` would replace. Refused unless it could be replaced.
Path resolve_output(const Path& path);

// Refuses an output that could not be written, or that is one of the inputs.
void check_output(const Path& path, const std::vector<Path>& inputs);

// A temporary file beside `path`, which takes its place at commit() and is otherwise removed.
class StagedFile {
 public:
  explicit StagedFile(const Path& path);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  void write(std::span<const char> bytes);

  // Puts the content on disk. With several outputs, finish all before committing any.
  void finish();
  void commit();

 private:
  Path target_;
  std::string temporary_;
  int descriptor_ = -1;
};

}  // namespace rondo::cli
