#include "callable/signature.h"

#include <random>

#include "support/catch.h"

using namespace rondo;

namespace {

std::string refusal(const std::string& text) {
  Signature signature;
  rondo_error error{};
  CHECK(parse_signature(text, signature, &error) == RONDO_INVALID_ARGUMENT);
  return error.message;
}

Number literal(const std::string& parameter) {
  Signature signature;
  rondo_error error{};
  const Status status = parse_signature("void(" + parameter + ")", signature, &error);
  INFO(error.message);
  REQUIRE(status == RONDO_OK);
  return signature.storage[0].literal;
}

}  // namespace

TEST_CASE("a signature may be spaced in any way") {
  Signature signature;
  REQUIRE(parse_signature(" status (\r\n\tf64 *t2 ,i32&t255.strides[ 5 ] ) \n", signature,
                          nullptr) == RONDO_OK);
  CHECK(signature.result == ResultKind::kStatus);
  REQUIRE(signature.parameter_count == 2);
  CHECK(signature.storage[0].passing == Passing::kPointer);
  CHECK(signature.storage[0].index == 2);
  CHECK(signature.storage[1].passing == Passing::kReference);
  CHECK(signature.storage[1].source == Source::kStride);
  CHECK(signature.storage[1].index == 255);
  CHECK(signature.storage[1].dimension == 5);
  for (const char* empty : {"void()", "f32( void )"}) {
    REQUIRE(parse_signature(empty, signature, nullptr) == RONDO_OK);
    CHECK(signature.parameter_count == 0);
  }
}

TEST_CASE("literals are exact to the ends of their types") {
  CHECK(literal("i8 -128").i8 == -128);
  CHECK(literal("i64 -9223372036854775808").i64 == INT64_MIN);
  CHECK(literal("u64 18446744073709551615").u64 == UINT64_MAX);
  CHECK(literal("u16 0xFFff").u16 == 65535);
  CHECK(literal("i32 +010").i32 == 10);
  CHECK(literal("f64 -0.5").f64 == -0.5);
  CHECK(literal("f64 1e-3").f64 == 1e-3);
  CHECK(literal("f64 3").f64 == 3.0);
  CHECK(literal("f32 .1").f32 == 0.1F);
  CHECK(literal("char ','").u8 == ',');
  CHECK(literal("char '\\''").u8 == '\'');
  CHECK(literal("i32 'L'").i32 == 'L');
}

TEST_CASE("a bad signature is refused with its column") {
  const std::pair<const char*, const char*> cases[] = {
      {"", "column 1: expected a result"},
      {"int(i32 1)", "column 1: expected a result"},
      {"void", "column 5: expected '('"},
      {"void(", "column 6: expected a type"},
      {"void(i33 1)", "column 6: expected a type"},
      {"void(i32)", "column 9: expected a source"},
      {"void(i32 1,)", "column 12: expected a type"},
      {"void(i32 1", "column 11: expected ',' or ')'"},
      {"void(i32 1) x", "column 13: expected nothing"},
      {"void(i32 x0)", "column 10: expected a source"},
      {"void(i32 s)", "column 10: expected a source"},
      {"void(i32 s256)", "column 10: scalars are numbered from 0 to 255"},
      {"void(ptr t99999999999999999999)", "column 10: tensors are numbered"},
      {"void(i32 t0.rows)", "column 13: expected shape"},
      {"void(i32 t0.shape)", "column 18: expected '['"},
      {"void(i32 t0.shape[-1])", "column 19: expected a dimension"},
      {"void(i32 t0.shape[6])", "column 19: dimensions are numbered from 0 to 5"},
      {"void(i32 t0.shape[0)", "column 20: expected ']'"},
      {"void(i8 128)", "column 9: 128 does not fit i8"},
      {"void(u64 -1)", "column 10: -1 does not fit u64"},
      {"void(i64 -9223372036854775809)", "does not fit i64"},
      {"void(u64 18446744073709551616)", "does not fit u64"},
      {"void(f32 1e39)", "does not fit f32"},
      {"void(i32 1.5)", "column 10: expected an integer"},
      {"void(f64 --1)", "column 10: expected a number"},
      {"void(f64 1.2.3)", "column 10: expected a number"},
      {"void(char 'LL')", "column 11: expected one ASCII character"},
      {"void(char '", "column 11: expected one ASCII character"},
      {"void(f64 t0)", "column 10: this source is an address"},
      {"void(f64& scratch)", "column 11: this source is an address"},
      {"void(f64* s0)", "column 11: T* takes"},
      {"void(ptr t0.size)", "column 10: ptr takes"}};
  for (const auto& [text, message] : cases) {
    INFO(text);
    CHECK_THAT(refusal(text), contains(message));
  }
}

TEST_CASE("a signature has limits") {
  std::string text = "void(i8 0";
  for (size_t i = 1; i < kMaxForeignParameters; ++i) text += ",i8 0";
  Signature signature;
  CHECK(parse_signature(text + ")", signature, nullptr) == RONDO_OK);
  CHECK_THAT(refusal(text + ",i8 0)"), contains("more than 64 parameters"));

  text = "void()";
  text.resize(kMaxSignatureBytes, ' ');
  CHECK(parse_signature(text, signature, nullptr) == RONDO_OK);
  CHECK_THAT(refusal(text + " "), contains("longer than 4096 bytes"));
}

TEST_CASE("an integer literal is accepted exactly when it is in range") {
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) {
    const int64_t value = static_cast<int64_t>(random()) >> (random() % 64);
    Number number{};
    const bool accepted =
        read_literal(std::to_string(value), NumberType::kI16, number) == LiteralResult::kOk;
    REQUIRE(accepted == (value >= INT16_MIN && value <= INT16_MAX));
    if (accepted) REQUIRE(number.i16 == value);
  }
}
