// Reading one Value as a C++ type.
#include <bit>
#include <charconv>
#include <cinttypes>

#include "base/json.h"

namespace rondo::json {
namespace {

const char* label(const Value& value) { return value.key[0] == '\0' ? "the value" : value.key; }

Status refuse_number(const Value& value, const char* fault, rondo_error* error) {
  return refuse(value, error, "%.80s: %.*s %s", label(value),
                static_cast<int>(std::min<size_t>(value.text.size(), 40)), value.text.data(),
                fault);
}

struct Whole {
  uint64_t magnitude = 0;
  bool negative = false;
  bool has_fraction = false;
  bool too_large = false;
};

// Saturates far beyond the number of digits that a text can hold.
int64_t parse_exponent(std::string_view text) {
  int64_t exponent = 0;
  for (const char c : text) {
    if (c >= '0' && c <= '9') exponent = std::min<int64_t>(exponent * 10 + (c - '0'), INT32_MAX);
  }
  return text.find('-') == std::string_view::npos ? exponent : -exponent;
}

// Works on the digits, since a double holds only 53 bits.
Whole parse_whole(std::string_view text) {
  Whole whole;
  const bool minus = text.front() == '-';
  if (minus) text.remove_prefix(1);
  const std::string_view digits(text.data(), std::min(text.find_first_of("eE"), text.size()));
  text.remove_prefix(digits.size());
  int64_t before_point =
      static_cast<int64_t>(std::min(digits.find('.'), digits.size())) + parse_exponent(text);
  const auto append = [&](int digit) {
    whole.too_large = whole.too_large || !checked_multiply(whole.magnitude, 10, &whole.magnitude) ||
                      !checked_add(whole.magnitude, digit, &whole.magnitude);
  };
  for (const char c : digits) {
    if (c == '.') continue;
    if (before_point-- > 0) {
      append(c - '0');
    } else if (c != '0') {
      whole.has_fraction = true;
    }
  }
  while (before_point-- > 0 && whole.magnitude != 0 && !whole.too_large) append(0);
  whole.negative = minus && (whole.magnitude != 0 || whole.too_large);
  return whole;
}

// Gives the two's complement of a whole number in [-lowest, highest].
Status read_whole(const Value& value, uint64_t lowest, uint64_t highest, uint64_t& out,
                  rondo_error* error) {
  RONDO_TRY(expect(value, Kind::kNumber, error));
  const Whole whole = parse_whole(value.text);
  if (whole.has_fraction) return refuse_number(value, "is not a whole number", error);
  if (whole.negative && lowest == 0) return refuse_number(value, "is negative", error);
  if (whole.too_large || whole.magnitude > (whole.negative ? lowest : highest)) {
    return refuse_number(
        value, highest == UINT32_MAX ? "does not fit 32 bits" : "does not fit 64 bits", error);
  }
  out = whole.negative ? 0 - whole.magnitude : whole.magnitude;
  return RONDO_OK;
}

constexpr uint64_t kSignBit = uint64_t{1} << 63U;

Status read_double_bits(const Value& value, uint64_t& out, rondo_error* error) {
  double number = 0;
  RONDO_TRY(read(value, number, error));
  out = std::bit_cast<uint64_t>(number);
  return RONDO_OK;
}

Status read_scalar(const Value& value, uint64_t& out, rondo_error* error) {
  if (value.kind == Kind::kObject) {
    const Value* number = nullptr;
    RONDO_TRY(check_object(value, {"f64"}, error));
    RONDO_TRY(require(value, "f64", number, error));
    return read_double_bits(*number, out, error);
  }
  RONDO_TRY(expect(value, Kind::kNumber, error));
  if (value.text.find_first_of(".eE") == std::string_view::npos) {
    return read_whole(value, kSignBit, UINT64_MAX, out, error);
  }
  const Whole whole = parse_whole(value.text);
  if (whole.has_fraction || whole.too_large) return read_double_bits(value, out, error);
  return refuse_number(value,
                       "could be an integer or a double; write an integer in plain digits, and a "
                       "whole double as {\"f64\": 2.0}",
                       error);
}

}  // namespace

Status refuse(const Value& value, rondo_error* error, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const Status status = value.source->vrefuse(value.offset, error, format, arguments);
  va_end(arguments);
  return status;
}

Status expect(const Value& value, Kind kind, rondo_error* error) {
  static constexpr const char* kNames[] = {"null",     "true or false", "a number",
                                           "a string", "a list",        "an object"};
  if (value.kind == kind) return RONDO_OK;
  return refuse(value, error, "%.80s: expected %s, found %s", label(value),
                kNames[static_cast<size_t>(kind)], kNames[static_cast<size_t>(value.kind)]);
}

Status read(const Value& value, uint64_t& out, rondo_error* error) {
  return read_whole(value, 0, UINT64_MAX, out, error);
}

Status read(const Value& value, uint32_t& out, rondo_error* error) {
  uint64_t wide = 0;
  RONDO_TRY(read_whole(value, 0, UINT32_MAX, wide, error));
  out = static_cast<uint32_t>(wide);
  return RONDO_OK;
}

Status read(const Value& value, int64_t& out, rondo_error* error) {
  uint64_t bits = 0;
  RONDO_TRY(read_whole(value, kSignBit, INT64_MAX, bits, error));
  out = static_cast<int64_t>(bits);
  return RONDO_OK;
}

Status read(const Value& value, double& out, rondo_error* error) {
  RONDO_TRY(expect(value, Kind::kNumber, error));
  const auto result =
      std::from_chars(value.text.data(), value.text.data() + value.text.size(), out);
  return result.ec == std::errc() ? RONDO_OK : refuse_number(value, "does not fit a double", error);
}

Status read(const Value& value, bool& out, rondo_error* error) {
  RONDO_TRY(expect(value, Kind::kBool, error));
  out = value.text == "true";
  return RONDO_OK;
}

Status read(const Value& value, const char*& out, rondo_error* error) {
  RONDO_TRY(expect(value, Kind::kString, error));
  out = value.text.data();
  return RONDO_OK;
}

Status read_scalars(const Value& list, std::span<uint64_t> out, uint32_t& count,
                    rondo_error* error) {
  RONDO_TRY(expect(list, Kind::kList, error));
  if (list.item_count > out.size()) {
    return refuse(list, error, "%.80s has %u entries; the limit is %zu", label(list),
                  list.item_count, out.size());
  }
  count = 0;
  for (const Value& item : list.items()) RONDO_TRY(read_scalar(item, out[count++], error));
  return RONDO_OK;
}

Status check_version(const Value& object, uint64_t newest, rondo_error* error) {
  RONDO_TRY(expect(object, Kind::kObject, error));
  const Value* member = object.find("version");
  if (member == nullptr) return RONDO_OK;
  uint64_t version = 0;
  RONDO_TRY(read(*member, version, error));
  if (version == 0) return refuse(*member, error, "version 0 does not exist; the first is 1");
  if (version <= newest) return RONDO_OK;
  return refuse(*member, error,
                "version %" PRIu64
                " is newer than this release of Rondo, which reads up to %" PRIu64,
                version, newest);
}

}  // namespace rondo::json
