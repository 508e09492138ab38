#include "base/json.h"

#include <bit>
#include <cstdlib>
#include <string>

#include "base/json_writer.h"
#include "support/catch.h"

using namespace rondo;
using namespace std::string_literals;

namespace {

struct Parsed {
  explicit Parsed(const std::string& text, int allocations = INT32_MAX) : left(allocations) {
    const Allocator allocator({[](void* context, size_t bytes, size_t) {
                                 return (*static_cast<int*>(context))-- > 0 ? malloc(bytes)
                                                                            : nullptr;
                               },
                               [](void*, void* memory, size_t) { free(memory); }, &left});
    status = document.parse(allocator, text, "f.json", &error);
  }

  int left;
  json::Document document;
  rondo_error error{};
  Status status;
};

template <class T>
std::string read_as(const std::string& text) {
  Parsed parsed(text);
  T value{};
  if (parsed.status || json::read(parsed.document.root(), value, &parsed.error)) {
    return parsed.error.message;
  }
  return std::to_string(value);
}

std::string utf16(const std::u16string& text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

}  // namespace

TEST_CASE("JSON values keep their order, keys and text") {
  const Parsed parsed(R"({"b": [1, {"x": "\u00e9\ud83d\ude00\n"}, true], "B": null, "a": -2.50})");
  REQUIRE(parsed.status == RONDO_OK);
  const json::Value& root = parsed.document.root();
  REQUIRE(root.item_count == 3);
  CHECK(root.find("B")->kind == json::Kind::kNull);
  CHECK(root.find("A") == nullptr);
  CHECK(root.items()[2].text == "-2.50");
  CHECK(root.find("b")->items()[1].find("x")->text == "é😀\n");
  CHECK(root.find("b")->items()[2].text == "true");
}

TEST_CASE("JSON reads alike in every encoding") {
  const std::u16string wide = u"[\r\n\"é€😀\"]\r\n";
  for (const std::string& bytes :
       {"\xEF\xBB\xBF[\r\n\"é€😀\"]"s, utf16(wide, false), utf16(wide, true),
        utf16(u"\uFEFF" + wide, false), utf16(u"\uFEFF" + wide, true)}) {
    const Parsed parsed(bytes);
    REQUIRE(parsed.status == RONDO_OK);
    CHECK(parsed.document.root().items()[0].text == "é€😀");
  }
}

TEST_CASE("malformed JSON is refused with its place and cause") {
  const std::pair<std::string, const char*> cases[] = {
      {"", "1:1: the text is empty"},
      {"{} {}", "1:4: trailing text"},
      {"{}\0x"s, "1:3: trailing text"},
      {"{\"a\": 1,\r\n \"\\u0061\": 2}", "2:2: duplicate key \"a\""},
      {"[{\"é\": 1, \"é\": 2}]", "1:11: duplicate key"},
      {"[1,\r2,\n]", "2:2: remove the comma"},
      {"[1 2]", "1:4: a comma or a colon is missing"},
      {"{\"a\" 2}", "1:6: a comma or a colon is missing"},
      {"{\"a\": }", "1:7: a value is missing"},
      {"{a: 1}", "1:2: expected a key"},
      {"// note\n{}", "1:1: unexpected //; JSON has no comments"},
      {"[01]", "1:2: unexpected 01"},
      {"[1.]", "1:2: unexpected 1."},
      {"[NaN]", "1:2: unexpected NaN"},
      {"[\f1]", "1:2: unexpected control character 0x0C"},
      {"[[1]", "1:1: this '[' is never closed"},
      {"[1}", "1:3: expected ']'"},
      {"[\"a\n\"]", "1:2: this string is never closed"},
      {R"(["a\u0000b"])", "1:4: a string cannot hold"},
      {R"(["C:\users"])", "1:5: unknown escape"},
      {R"(["\ud83d"])", "1:3: this escape is half"},
      {"[\"caf\xE9\"]", "1:6: byte 0xE9 is not UTF-8"},
      {"\xFF\xFE\0\0"s, "1:1: the text is UTF-32"},
      {utf16(u"[]", false) + " ", "1:3: the UTF-16 text ends"},
      {std::string(33, '['), "1:33: nesting is deeper than the limit of 32"},
      {std::string(json::kMaxBytes, ' ') + "1", "1:1: the text is larger than the limit"},
  };
  for (const auto& [text, message] : cases) {
    const Parsed parsed(text);
    CHECK(parsed.status == RONDO_INVALID_ARGUMENT);
    CHECK_THAT(parsed.error.message, contains("f.json:"s + message));
  }
  CHECK(Parsed(std::string(32, '[') + std::string(32, ']')).status == RONDO_OK);
  CHECK(Parsed(std::string(json::kMaxBytes - 1, ' ') + "1").status == RONDO_OK);
}

TEST_CASE("JSON integers are exact to 64 bits") {
  CHECK(read_as<uint64_t>("18446744073709551615") == "18446744073709551615");
  CHECK(read_as<uint64_t>("9007199254740993.000") == "9007199254740993");
  CHECK(read_as<uint64_t>("1.28E+2") == "128");
  CHECK(read_as<uint64_t>("12800e-2") == "128");
  CHECK(read_as<uint64_t>("-0e99999999999999999999") == "0");
  CHECK(read_as<int64_t>("-9223372036854775808") == "-9223372036854775808");
  CHECK_THAT(read_as<uint64_t>("18446744073709551616"), contains("does not fit 64 bits"));
  CHECK_THAT(read_as<uint64_t>("1e99999999999999999999"), contains("does not fit 64 bits"));
  CHECK_THAT(read_as<int64_t>("9223372036854775808"), contains("does not fit 64 bits"));
  CHECK_THAT(read_as<uint32_t>("4294967296"), contains("does not fit 32 bits"));
  CHECK_THAT(read_as<uint64_t>("128.00000000000000000001"), contains("not a whole number"));
  CHECK_THAT(read_as<uint64_t>("-1"), contains("is negative"));
  CHECK_THAT(read_as<uint64_t>("true"), contains("expected a number, found true or false"));
  CHECK_THAT(read_as<double>("1e999"), contains("does not fit a double"));
}

TEST_CASE("JSON scalars are integers or doubles, and never a guess") {
  uint64_t scalars[4];
  uint32_t count = 0;
  const Parsed clear(R"([7, -1, 0.5, {"f64": 2}])");
  REQUIRE(json::read_scalars(clear.document.root(), scalars, count, nullptr) == RONDO_OK);
  CHECK(count == 4);
  CHECK(scalars[0] == 7);
  CHECK(scalars[1] == UINT64_MAX);
  CHECK(std::bit_cast<double>(scalars[2]) == 0.5);
  CHECK(std::bit_cast<double>(scalars[3]) == 2.0);
  for (const char* text : {"[2.0]", "[1, 2, 3, 4, 5]"}) {
    CHECK(json::read_scalars(Parsed(text).document.root(), scalars, count, nullptr) != RONDO_OK);
  }
}

TEST_CASE("an unknown JSON key gets the nearest right one, or all of them") {
  Parsed near(R"({"Seeds": 1})");
  CHECK(json::check_object(near.document.root(), {"check", "seed"}, &near.error) != RONDO_OK);
  CHECK_THAT(near.error.message, contains("1:2: unknown key \"Seeds\"; did you mean seed?"));
  Parsed far(R"({"banana": 1})");
  CHECK(json::check_object(far.document.root(), {"check", "seed"}, &far.error) != RONDO_OK);
  CHECK_THAT(far.error.message, contains("expected one of check, seed"));
}

TEST_CASE("JSON parsing survives each failed allocation") {
  const std::string text = R"({"a": [1, 2, 3, 4, 5, 6, 7, 8, 9]})";
  int allowed = 0;
  while (Parsed(text, allowed).status == RONDO_OUT_OF_MEMORY) ++allowed;
  CHECK(allowed > 4);
  CHECK(Parsed(text, allowed).status == RONDO_OK);
}

TEST_CASE("written JSON strings read back") {
  char buffer[64];
  json::Writer writer(buffer);
  writer.string("a\"\\\n\x1F é\xFF");
  CHECK(Parsed(std::string(buffer, writer.length())).document.root().text == "a\"\\\n\x1F é\uFFFD");
}
