#include "config/ring_sizes.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cinttypes>

#include "base/build.h"
#include "base/checked.h"
#include "platform.h"

#ifndef _WIN32
// Its address is null unless the program defines it.
// NOLINTNEXTLINE(readability-redundant-declaration): this one makes it weak.
extern "C" [[gnu::weak]] const rondo_runtime_env rondo_default_ring_sizes;
#endif

namespace rondo {
namespace {

std::string_view trim(std::string_view text) {
  const auto blank = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

// What a suffix multiplies by, or 0. "KB" is refused, since some would mean 1000 by it.
uint64_t suffix_scale(std::string_view suffix) {
  if (suffix.empty()) return 1;
  const auto lower = [&](size_t at) { return static_cast<char>(suffix[at] | 0x20); };
  if (suffix.size() != 1 && (suffix.size() != 3 || lower(1) != 'i' || lower(2) != 'b')) return 0;
  const size_t power = std::string_view("kmg").find(lower(0));
  return power == std::string_view::npos ? 0 : uint64_t{1} << (10 * (power + 1));
}

bool parse_entries(std::string_view text, uint64_t (&entries)[RONDO_RING_COUNT]) {
  const auto commas = std::count(text.begin(), text.end(), ',');
  if (commas != 0 && commas != RONDO_RING_COUNT - 1) return false;
  for (uint64_t& entry : entries) {
    const size_t length = std::min(text.find(','), text.size());
    if (!parse_size({text.data(), length}, &entry)) return false;
    if (length < text.size()) text.remove_prefix(length + 1);
  }
  return true;
}

const char* fault_of(const RingField& field, uint64_t value) {
  if (field.entries == &rondo_runtime_env::ring_heap) {
    if (kIsBare) return nullptr;  // A ring that is never used should cost next to nothing.
    return value < 1024 ? "is below the minimum of 1024" : nullptr;
  }
  if (value < 4) return "is below the minimum of 4";
  if (field.entries == &rondo_runtime_env::ring_dep_pool) {
    return value > INT32_MAX ? "is above the maximum of 2147483647" : nullptr;
  }
  if (!std::has_single_bit(value)) return "is not a power of two";
  return value > kMaxTaskWindow ? "is above the maximum of 67108864" : nullptr;
}

}  // namespace

bool parse_size(std::string_view text, uint64_t* out) {
  text = trim(text);
  uint64_t number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc()) return false;
  text.remove_prefix(static_cast<size_t>(end - text.data()));
  const uint64_t scale = suffix_scale(trim(text));
  return scale != 0 && checked_multiply(number, scale, out);
}

Status read_ring_variables(rondo_runtime_env& out, rondo_error* error) {
  out = {};
  for (const RingField& field : kRingFields) {
    const char* text = platform::environment(field.variable);
    if (text == nullptr || trim(text).empty()) continue;
    if (!parse_entries(text, out.*field.entries)) {
      return fail(error, RONDO_INVALID_ARGUMENT,
                  "%s=\"%.200s\" is not one size or four with commas; a size is a whole number "
                  "that fits 64 bits, with an optional K, M, G, KiB, MiB or GiB",
                  field.variable, text);
    }
    if (const Status status = check_ring_sizes(out, error)) {
      return prefix(error, status, "%s=\"%.200s\": ", field.variable, text);
    }
  }
  return RONDO_OK;
}

Status read_default_ring_sizes(rondo_runtime_env& out, rondo_error* error) {
  RONDO_TRY(read_ring_variables(out, error));
#ifdef _WIN32
  const rondo_runtime_env* programs = platform::exported_ring_sizes();
#else
  const rondo_runtime_env* programs = &rondo_default_ring_sizes;
#endif
  if (programs != nullptr) {
    if (const Status status = check_ring_sizes(*programs, error))
      return prefix(error, status, "rondo_default_ring_sizes: ");
    out = layer_ring_sizes(out, *programs);
  }
  out = layer_ring_sizes(out, platform::default_ring_sizes());
  return RONDO_OK;
}

rondo_runtime_env layer_ring_sizes(const rondo_runtime_env& upper, const rondo_runtime_env& lower) {
  rondo_runtime_env layered = upper;
  for (const RingField& field : kRingFields) {
    for (int ring = 0; ring < RONDO_RING_COUNT; ++ring) {
      uint64_t& entry = (layered.*field.entries)[ring];
      if (entry == 0) entry = (lower.*field.entries)[ring];
    }
  }
  return layered;
}

Status check_ring_sizes(const rondo_runtime_env& sizes, rondo_error* error) {
  for (const RingField& field : kRingFields) {
    for (int ring = 0; ring < RONDO_RING_COUNT; ++ring) {
      const uint64_t value = (sizes.*field.entries)[ring];
      const char* fault = value == 0 ? nullptr : fault_of(field, value);
      if (fault == nullptr) continue;
      return fail(error, RONDO_INVALID_ARGUMENT, "%s[%d] = %" PRIu64 " %s", field.name, ring, value,
                  fault);
    }
  }
  return RONDO_OK;
}

}  // namespace rondo
