// A foreign kernel's signature, `result(type source, ...)`, and its parser. The parser allocates
// nothing and ignores the locale.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/status.h"
#include "callable/signature_number.h"

namespace rondo {

constexpr size_t kMaxSignatureBytes = 4096;
constexpr size_t kMaxForeignParameters = 64;

// How a parameter is passed: `T`, `T&`, `T*` or `ptr`.
enum class Passing : uint8_t { kValue, kReference, kPointer, kAddress };

enum class Source : uint8_t {
  kLiteral,
  kTaskScalar,
  kRunScalar,
  kBlockIndex,
  kBlockCount,
  kScratch,
  kData,  // This and those after it read a tensor.
  kShape,
  kStride,
  kSize,
  kRowStride,
  kColumnStride
};

// What the whole signature tells the function about one tensor's layout.
struct NamedLayout {
  uint8_t strides;     // Bit d: `tN.strides[d]`.
  bool row_stride;     // `tN.ld`.
  bool column_stride;  // `tN.ld_col`.
  bool size;           // `tN.size`.
};

struct Parameter {
  Number literal;
  NumberType type;  // For `ptr`, the unsigned type as wide as an address.
  Passing passing;
  Source source;
  uint8_t dimension;
  uint16_t index;  // Of the tensor or scalar.
  uint16_t begin;  // The parameter's text is [begin, end) of the signature.
  uint16_t end;
  NamedLayout named;  // If the source reads a tensor.
};

enum class ResultKind : uint8_t { kVoid, kStatus, kIgnored };

struct Signature {
  ResultKind result;
  NumberType result_type;  // If it is ignored.
  uint32_t parameter_count;
  Parameter storage[kMaxForeignParameters];

  [[nodiscard]] std::span<const Parameter> parameters() const { return {storage, parameter_count}; }
};

// RONDO_INVALID_ARGUMENT names the column, counted from 1.
Status parse_signature(std::string_view text, Signature& out, rondo_error* error);

}  // namespace rondo
