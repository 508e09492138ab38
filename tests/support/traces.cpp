#include "support/traces.h"

#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "support/system.h"

namespace harness {

Lines having(const Lines& lines, const std::string& part) {
  Lines found;
  for (const std::string& line : lines) {
    if (line.find(part) != std::string::npos) found.push_back(line);
  }
  return found;
}

std::string value_after(const std::string& text, const std::string& key) {
  const size_t at = text.find(key);
  if (at == std::string::npos) throw std::runtime_error("no " + key + " in " + text);
  const size_t begin = at + key.size();
  return text.substr(begin, text.find_first_of(" ,]}\n", begin) - begin);
}

uint64_t number_after(const std::string& text, const std::string& key) {
  return std::stoull(value_after(text, key));
}

SpanLog::SpanLog() {
  const auto keep = [](const char* line, size_t length, void* self) {
    static_cast<SpanLog*>(self)->lines.emplace_back(line, length);
  };
  rondo_log_set_callback(keep, this, nullptr);
}

SpanLog::~SpanLog() { rondo_log_set_callback(nullptr, nullptr, nullptr); }

Traces::Traces() : prefix_(make_scratch_folder()) {}

Traces::~Traces() {
  std::error_code ignored;
  std::filesystem::remove_all(path_of(prefix_), ignored);
}

rondo_call_config Traces::config(uint32_t diagnostics, rondo_call_config base) const {
  base.struct_size = sizeof base;
  base.diagnostics = diagnostics;
  base.output_prefix = prefix_.c_str();
  return base;
}

std::string Traces::path(const std::string& name) const {
  std::string latest;
  for (const auto& entry : std::filesystem::directory_iterator(path_of(prefix_))) {
    const std::string run = entry.path().filename().string();
    if (run.size() > latest.size() || (run.size() == latest.size() && run > latest)) latest = run;
  }
  return prefix_ + "/" + latest + "/" + name;
}

std::string Traces::text(const std::string& name) const {
  std::ostringstream text;
  text << std::ifstream(path_of(path(name)), std::ios::binary).rdbuf();
  return text.str();
}

Lines Traces::lines(const std::string& name, const std::string& part) const {
  const std::string all = text(name);
  Lines lines;
  for (size_t at = 0; at < all.size(); at += lines.back().size() + 1)
    lines.push_back(all.substr(at, all.find('\n', at) - at));
  return having(lines, part);
}

namespace {

// The first `count` lists of four numbers after `key`.
std::vector<uint64_t> numbers_by_ring(const std::string& text, const char* key, size_t count) {
  std::vector<uint64_t> numbers;
  size_t at = text.find(key);
  while (numbers.size() < count * RONDO_RING_COUNT) {
    at = text.find(numbers.size() % RONDO_RING_COUNT == 0 ? '[' : ',', at) + 1;
    numbers.push_back(std::stoull(text.substr(at, 20)));
  }
  return numbers;
}

}  // namespace

rondo_runtime_env Traces::needed() const {
  const std::vector<uint64_t> numbers = numbers_by_ring(text("run.json"), "\"needed\"", 3);
  rondo_runtime_env sizes;
  for (int ring = 0; ring < RONDO_RING_COUNT; ++ring) {
    sizes.ring_task_window[ring] = numbers[ring];
    sizes.ring_heap[ring] = numbers[RONDO_RING_COUNT + ring];
    sizes.ring_dep_pool[ring] = numbers[2 * RONDO_RING_COUNT + ring];
  }
  return sizes;
}

uint64_t Traces::ring_stalls() const {
  uint64_t stalls = 0;
  for (const uint64_t count : numbers_by_ring(text("run.json"), "\"blocked_count\"", 4))
    stalls += count;
  return stalls;
}

}  // namespace harness
