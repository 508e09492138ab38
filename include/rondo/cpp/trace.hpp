/** @file
 * Where spans go, and spans of the caller's own. See @ref diagnostics. */
#ifndef RONDO_CPP_TRACE_HPP
#define RONDO_CPP_TRACE_HPP

#include <rondo/trace.h>

#include <rondo/cpp/span.hpp>

#include <functional>
#include <list>

namespace rondo {
inline namespace v1 {

/** Takes one span's line, newline included. Calls never overlap. It must not run a callable. */
using Log = std::function<void(const std::string& line)>;

/** Sends the whole process's spans to `log`, or to stderr again if that is null. A line on which
 * `log` throws goes to stderr too. */
inline void set_log(Log log) {
  const char* const refused = "the log cannot be replaced from inside it";
  if (!log) return detail::check(rondo_log_set_callback(nullptr, nullptr, nullptr), refused);
  const rondo_log_fn write = [](const char* line, size_t length, void* kept) {
    try {
      (*static_cast<Log*>(kept))(std::string(line, length));
    } catch (...) {
      (void)std::fwrite(line, 1, length, stderr);
    }
  };
  const auto release = [](void* kept) { delete static_cast<Log*>(kept); };
  detail::check(rondo_log_set_callback(write, new Log(std::move(log)), release), refused);
}

/** The name of the span that "host", "device", "orch" or "sched" stands for. */
inline std::string span_name(const std::string& key) {
  const char* const name = rondo_span_name(key.c_str());
  if (name == nullptr) throw Error(RONDO_NOT_FOUND, "no span has the key '" + key + "'");
  return name;
}

/** Times its own life, and logs that as `ext.PRODUCER.NAME` whatever diagnostics are on. */
class TraceSpan {
 public:
  /** `depth` is how many of the caller's spans it lies within. */
  TraceSpan(std::string producer, std::string name, uint32_t depth = 0)
      : producer_(std::move(producer)), name_(std::move(name)), depth_(depth) {}
  TraceSpan(const TraceSpan&) = delete;
  TraceSpan& operator=(const TraceSpan&) = delete;

  /** Cannot report a span that is refused; to hear of that, call end(). */
  ~TraceSpan() { emit(nullptr); }

  /** Adds `key=value` to the line. */
  TraceSpan& attribute(const std::string& key, const std::string& value) {
    texts_.push_back(key);
    const char* const kept_key = texts_.back().c_str();
    texts_.push_back(value);
    attributes_.push_back({kept_key, texts_.back().c_str()});
    return *this;
  }

  /** Logs the span now, unless it has ended. */
  void end() {
    rondo_error error;
    if (emit(&error) != RONDO_OK) throw Error(error);
  }

 private:
  rondo_status emit(rondo_error* error) noexcept {
    if (has_ended_) return RONDO_OK;
    has_ended_ = true;
    rondo_span span = detail::sized<rondo_span>();
    span.depth = depth_;
    span.start_ns = start_ns_;
    span.duration_ns = rondo_span_now_ns() - start_ns_;
    span.producer = producer_.c_str();
    span.name = name_.c_str();
    span.attributes = attributes_.data();
    span.attribute_count = detail::count_of(attributes_);
    return rondo_span_emit(&span, error);
  }

  std::string producer_;
  std::string name_;
  uint32_t depth_;
  bool has_ended_ = false;
  std::list<std::string> texts_;
  std::vector<rondo_span_attribute> attributes_;
  uint64_t start_ns_ = rondo_span_now_ns();
};

}  // namespace v1
}  // namespace rondo

#endif
