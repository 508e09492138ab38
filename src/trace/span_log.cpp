#include "trace/span_log.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "base/mutex.h"
#include "base/sized_struct.h"
#include "trace/span_names.h"
#include "trace/time_limit.h"

namespace rondo::trace {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";
constexpr std::string_view kPercentDigits = "0123456789ABCDEF";

struct Callback {
  rondo_log_fn log = nullptr;
  void* user_data = nullptr;
  void (*release)(void*) = nullptr;

  void give_up() const {
    if (release != nullptr) platform::call_release(release, user_data);
  }
};

struct Log {
  Log() {
    // The thread that held the lock does not come along.
    platform::call_in_forked_children([] { new (&get().mutex) Mutex; });
  }

  static Log& get() {
    static Log log;
    return log;
  }

  [[nodiscard]] bool is_calling_back_here() const {
    return caller.load(std::memory_order_relaxed) == platform::thread_id();
  }

  Mutex mutex;  // Guards `callback`, and is held for each line.
  Callback callback;
  std::atomic<bool> has_callback{false};  // Relaxed: it only tells whether to wait for stderr.
  std::atomic<uintptr_t> caller{0};       // Relaxed: a thread looks only for itself.
};

Status write_to_stderr(std::string_view line, rondo_error* error) {
  const int failure = platform::write_all(platform::standard_error(), line);
  if (failure == 0) return RONDO_OK;
  return fail(error, RONDO_IO_ERROR, "cannot write a span to stderr: %s", std::strerror(failure));
}

// A pipe that nobody reads would hold a write for ever. Once it has room, it takes a whole line.
void await_room_in_stderr(TimeLimit& limit) {
  constexpr uint32_t kSliceMs = 10;
  while (!platform::await_room(platform::standard_error(), kSliceMs)) limit.check();
}

bool is_blank(const char* text) { return text == nullptr || *text == '\0'; }

Status check_attribute(const rondo_span_attribute& attribute, rondo_error* error) {
  constexpr std::string_view kOwnKeys[] = {"v",    "pid", "tid", "inv",   "hid",
                                           "name", "ts",  "dur", "depth", "clk"};
  if (is_blank(attribute.key) || attribute.value == nullptr)
    return fail(error, RONDO_INVALID_ARGUMENT, "an attribute lacks its key or its value");
  if (std::ranges::count(kOwnKeys, std::string_view(attribute.key)) != 0)
    return fail(error, RONDO_INVALID_ARGUMENT, "the key '%s' is the line's own", attribute.key);
  return RONDO_OK;
}

}  // namespace

SpanLine::SpanLine(uint64_t thread, uint64_t invocation, uint64_t identity, uint32_t depth) {
  raw("[STRACE] v=1").attribute("pid", system_process_id()).attribute("tid", thread);
  attribute("inv", invocation).raw(" hid=");
  for (int shift = 60; shift >= 0; shift -= 4) raw(kHexDigits.substr(identity >> shift & 0xF, 1));
  attribute("depth", depth).raw(" name=");
}

SpanLine& SpanLine::raw(std::string_view text) {
  if (length_ < kMostBytes) text.copy(text_ + length_, kMostBytes - length_);
  length_ += text.size();
  return *this;
}

SpanLine& SpanLine::encoded(std::string_view text, std::string_view also) {
  for (const char& c : text.substr(0, kMostBytes)) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte <= ' ' || byte == 0x7F || c == '=' || c == '%' || also.find(c) != also.npos) {
      raw("%").raw(kPercentDigits.substr(byte / 16, 1)).raw(kPercentDigits.substr(byte % 16, 1));
    } else {
      raw({&c, 1});
    }
  }
  return *this;
}

SpanLine& SpanLine::number(uint64_t value) {
  char digits[24];
  return raw({digits, std::to_chars(digits, std::end(digits), value).ptr});
}

SpanLine& SpanLine::attribute(std::string_view key, uint64_t value) {
  return raw(" ").raw(key).raw("=").number(value);
}

SpanLine& SpanLine::attribute(std::string_view key, std::string_view value) {
  return raw(" ").encoded(key).raw("=").encoded(value);
}

Status SpanLine::emit(TimeLimit* limit, rondo_error* error) {
  if (raw("\n").length_ > kMostBytes)
    return fail(error, RONDO_INVALID_ARGUMENT, "the span's line would pass %zu bytes", kMostBytes);
  text_[length_] = '\0';
  Log& log = Log::get();
  if (log.is_calling_back_here())
    return fail(error, RONDO_INVALID_STATE, "a span came from inside the log callback");
  if (limit != nullptr && limit->exists() && !log.has_callback.load(std::memory_order_relaxed))
    await_room_in_stderr(*limit);
  const Lock lock(log.mutex);
  if (log.callback.log == nullptr) return write_to_stderr({text_, length_}, error);
  Status status = RONDO_OK;
  log.caller.store(platform::thread_id(), std::memory_order_relaxed);
  try {
    log.callback.log(text_, length_, log.callback.user_data);
  } catch (...) {
    status = fail(error, RONDO_IO_ERROR, "the log callback threw an exception");
  }
  log.caller.store(0, std::memory_order_relaxed);
  return status;
}

Status set_log_callback(rondo_log_fn log, void* user_data, void (*release)(void*)) {
  Callback callback{log, user_data, release};
  Log& shared = Log::get();
  const bool is_inside = shared.is_calling_back_here();
  if (!is_inside) {
    const Lock lock(shared.mutex);
    std::swap(callback, shared.callback);
    shared.has_callback.store(log != nullptr, std::memory_order_relaxed);
  }
  callback.give_up();
  return is_inside ? RONDO_INVALID_STATE : RONDO_OK;
}

Status emit_callers_span(const rondo_span* given, rondo_error* error) {
  rondo_span span;
  RONDO_TRY(read_sized(given, span, "rondo_span", error));
  if (is_blank(span.producer) || is_blank(span.name))
    return fail(error, RONDO_INVALID_ARGUMENT, "the span lacks its producer or its name");
  if (span.reserved != 0)
    return fail(error, RONDO_INVALID_ARGUMENT, "rondo_span.reserved is not 0");
  if (span.attributes == nullptr && span.attribute_count != 0)
    return fail(error, RONDO_INVALID_ARGUMENT, "attributes is null");
  SpanLine line(system_thread_id(), 0, 0, span.depth);
  line.raw(kCallersWord).raw(".").encoded(span.producer, ".").raw(".").encoded(span.name);
  line.attribute("ts", span.start_ns).attribute("dur", span.duration_ns);
  for (const rondo_span_attribute& attribute : std::span(span.attributes, span.attribute_count)) {
    RONDO_TRY(check_attribute(attribute, error));
    line.attribute(attribute.key, attribute.value);
  }
  RONDO_TRY(line.emit(nullptr, error));
  return succeed(error);
}

}  // namespace rondo::trace
