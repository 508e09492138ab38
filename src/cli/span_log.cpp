#include "cli/span_log.h"

#include <algorithm>
#include <charconv>
#include <map>

#include "cli/text.h"
#include "cli/text_quotes.h"

namespace rondo::cli {
namespace {

constexpr std::string_view kMarker = "[STRACE]";
constexpr uint64_t kSpanVersion = 1;
constexpr uint32_t kMostQuoteLayers = 8;
constexpr size_t kNowhere = std::string_view::npos;

enum class Fault : uint8_t { kNone, kNotASpan, kCut, kDamaged, kNewer };

bool parse_number(std::string_view text, uint64_t& out, int base = 10) {
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, out, base);
  return result.ec == std::errc() && result.ptr == end;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    uint64_t byte = 0;
    if (text[at] == '%' && at + 2 < text.size() && parse_number(text.substr(at + 1, 2), byte, 16)) {
      decoded += static_cast<char>(byte);
      at += 2;
    } else {
      decoded += text[at];
    }
  }
  return decoded;
}

bool is_blank(char c) { return c == ' ' || c == '\t'; }

std::string_view take_word(std::string_view& text) {
  const auto* start = std::find_if_not(text.begin(), text.end(), is_blank);
  const auto* end = std::find_if(start, text.end(), is_blank);
  text = {end, text.end()};
  return {start, end};
}

// The value of the next word, or an empty one if that has another key.
std::string_view take_field(std::string_view& text, std::string_view key_and_equals) {
  const std::string_view word = take_word(text);
  return word.substr(word.starts_with(key_and_equals) ? key_and_equals.size() : word.size());
}

// A span's last value may touch the logger's punctuation, as in "(... dur=5)".
std::string_view before_punctuation(std::string_view value) {
  return value.substr(0, value.find_first_of("\"'`\\;)]}<"));
}

Fault parse_span(std::string_view text, Span& span) {
  const std::string_view version_text = take_field(text, "v=");
  uint64_t version = 0;
  if (version_text.empty()) return Fault::kNotASpan;
  if (!parse_number(version_text, version) || version == 0) return Fault::kDamaged;
  if (version > kSpanVersion) return Fault::kNewer;

  const bool identified = parse_number(take_field(text, "pid="), span.pid) &&
                          parse_number(take_field(text, "tid="), span.tid) &&
                          parse_number(take_field(text, "inv="), span.inv) &&
                          parse_number(take_field(text, "hid="), span.hid, 16) &&
                          parse_number(take_field(text, "depth="), span.depth);
  span.name = percent_decoded(take_field(text, "name="));
  if (!identified || span.name.empty() || !parse_number(take_field(text, "ts="), span.start_ns) ||
      !parse_number(before_punctuation(take_field(text, "dur=")), span.duration_ns) ||
      span.duration_ns > UINT64_MAX - span.start_ns) {
    return Fault::kDamaged;
  }
  // A word without a key starts whatever the logger has added.
  for (std::string_view word; (word = take_word(text)).find('=') != kNowhere;) {
    const size_t equals = word.find('=');
    span.attributes.emplace_back(percent_decoded(word.substr(0, equals)),
                                 percent_decoded(word.substr(equals + 1)));
  }
  span.modelled = before_punctuation(span.attribute("clk")) == "dev";
  return Fault::kNone;
}

// Spans hold no control bytes, so one (a colour code, say) marks the end of a whole span.
bool strip_control_suffix(std::string_view& text) {
  const auto* end = std::find_if(text.begin(), text.end(), [](char c) {
    return static_cast<unsigned char>(c) < ' ' && !is_blank(c);
  });
  return std::exchange(text, {text.begin(), end}).end() != end && *end != '\0';
}

// `text` follows a marker. Unless it is known to be whole, its last word may have lost digits.
Fault read_span(std::string_view text, bool whole, Span& span) {
  if (strip_control_suffix(text) || whole) return parse_span(text, span);
  if (!text.ends_with(" clk=dev")) text = text.substr(0, text.rfind(' ') + 1);
  const Fault fault = parse_span(text, span);
  return fault == Fault::kDamaged ? Fault::kCut : fault;
}

const char* describe(Fault fault) {
  if (fault == Fault::kNewer) return "of a newer version than v=1";
  return fault == Fault::kCut ? "cut short" : "with a missing or bad field";
}

// A bare marker may be part of a name, but a span's fields hold no space.
bool starts_span(std::string_view marked) {
  std::string_view rest = marked.substr(kMarker.size());
  return !rest.empty() && is_blank(rest.front()) && take_word(rest).starts_with("v=");
}

size_t find_marker(std::string_view text, size_t from) {
  size_t at = text.find(kMarker, from);
  while (at != kNowhere && !starts_span(text.substr(at))) at = text.find(kMarker, at + 1);
  return at;
}

using Found = std::function<void(Fault, Span&&)>;

// Reads the spans from the marker at `at` to the end of the line. A process that died in mid-line
// leaves the next one's span on the same line.
void scan_unquoted(std::string_view line, size_t at, bool whole, const Found& found) {
  while (at != kNowhere) {
    const size_t start = at + kMarker.size();
    at = find_marker(line, start);
    Span span;
    const Fault fault = read_span(line.substr(start, at - start), whole && at == kNowhere, span);
    found(fault, std::move(span));
  }
}

// A logger may quote a span, with or without other text, and another logger may quote that line.
void scan_line(std::string_view line, bool whole, uint32_t layers_left, const Found& found) {
  QuoteFinder quotes(line, whole);
  size_t from = 0;
  for (size_t marker = line.find(kMarker); marker != kNowhere;) {
    const auto quoted = layers_left == 0 ? std::nullopt : quotes.find(from, marker);
    if (!quoted && starts_span(line.substr(marker))) {
      scan_unquoted(line, marker, whole, found);
      return;
    }
    from = 1 + (quoted ? static_cast<size_t>(quoted->content.end() - line.begin()) : marker);
    if (from <= marker) continue;
    marker = line.find(kMarker, from);
    if (!quoted) continue;
    const std::string text = quoted->unescaped();
    for (size_t start = 0; start < text.size();) {
      const size_t end = std::min(text.find_first_of("\r\n", start), text.size());
      scan_line(std::string_view(text).substr(start, end - start),
                quoted->closed || end < text.size(), layers_left - 1, found);
      start = end + 1;
    }
  }
}

}  // namespace

std::string_view Span::level() const { return std::string_view(name).substr(0, name.find('.')); }

std::string_view Span::attribute(std::string_view key) const {
  for (const auto& [own_key, value] : attributes) {
    if (own_key == key) return value;
  }
  return {};
}

std::vector<std::string> read_spans(LineReader& lines, const std::function<void(Span&&)>& visit) {
  struct Skipped {
    uint64_t first_line;
    size_t count;
  };
  std::map<Fault, Skipped> skipped;
  Line line;
  const Found found = [&](Fault fault, Span&& span) {
    if (fault == Fault::kNone) {
      visit(std::move(span));
    } else if (fault != Fault::kNotASpan) {
      ++skipped.try_emplace(fault, Skipped{line.number, 0}).first->second.count;
    }
  };
  while (lines.next(line, kMarker)) scan_line(line.text, line.ended, kMostQuoteLayers, found);
  std::vector<std::string> warnings;
  warnings.reserve(skipped.size());
  for (const auto& [fault, lot] : skipped) {
    warnings.push_back(lines.name() + ":" + std::to_string(lot.first_line) + ": skipped " +
                       counted(lot.count, "span") + " " + describe(fault) +
                       (lot.count == 1 ? "" : ", the first on this line"));
  }
  return warnings;
}

}  // namespace rondo::cli
