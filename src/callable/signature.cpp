#include "callable/signature.h"

#include <algorithm>
#include <charconv>
#include <iterator>

namespace rondo {
namespace {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_word(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}
constexpr bool starts_number(char c) { return is_digit(c) || c == '-' || c == '+' || c == '.'; }
constexpr bool continues_number(char c) { return is_word(c) || starts_number(c); }

bool find_number_type(std::string_view name, NumberType& out) {
  for (size_t i = 0; i < std::size(kNumberTypes); ++i) {
    out = static_cast<NumberType>(i);
    if (name == kNumberTypes[i].name) return true;
  }
  return false;
}

class Parser {
 public:
  Parser(std::string_view text, rondo_error* error) : text_(text), error_(error) {}

  Status signature(Signature& out) {
    RONDO_TRY(result(out));
    if (!accept('(')) return expected("'('");
    if (!no_parameters()) {
      do {
        if (out.parameter_count == kMaxForeignParameters) {
          start_token();
          return here(fail(error_, RONDO_INVALID_ARGUMENT, "more than %zu parameters",
                           kMaxForeignParameters));
        }
        RONDO_TRY(parameter(out.storage[out.parameter_count++]));
      } while (accept(','));
      if (!accept(')')) return expected("',' or ')'");
    }
    start_token();
    return at_ == text_.size() ? RONDO_OK : expected("nothing after ')'");
  }

 private:
  Status result(Signature& out) {
    const std::string_view name = take(is_word);
    if (name == "void") {
      out.result = ResultKind::kVoid;
    } else if (name == "status") {
      out.result = ResultKind::kStatus;
    } else if (find_number_type(name, out.result_type) && !is_complex(out.result_type)) {
      out.result = ResultKind::kIgnored;
    } else {
      return expected("a result (void, status or a real number type)");
    }
    return RONDO_OK;
  }

  // Takes the rest of `()` or `(void)`.
  bool no_parameters() {
    const size_t start = at_;
    const std::string_view name = take(is_word);
    if ((name.empty() || name == "void") && accept(')')) return true;
    at_ = start;
    return false;
  }

  Status parameter(Parameter& out) {
    start_token();
    out.begin = static_cast<uint16_t>(at_);
    RONDO_TRY(type(out));
    start_token();
    const size_t source_start = at_;
    RONDO_TRY(source(out));
    out.end = static_cast<uint16_t>(at_);
    token_ = source_start;
    return check_pairing(out);
  }

  Status type(Parameter& out) {
    const std::string_view name = take(is_word);
    if (name == "ptr") {
      out.type = kAddressType;
      out.passing = Passing::kAddress;
    } else if (!find_number_type(name, out.type)) {
      return expected("a type (i8 to i64, u8 to u64, f32, f64, c64, c128, bool, char or ptr)");
    } else if (accept('*')) {
      out.passing = Passing::kPointer;
    } else if (accept('&')) {
      out.passing = Passing::kReference;
    } else if (is_complex(out.type)) {
      return refuse("a complex number goes by address: write & or * after its type");
    }
    return RONDO_OK;
  }

  Status source(Parameter& out) {
    if (accept('\'')) return character(out);
    if (starts_number(peek())) return number(out);
    const std::string_view name = take(is_word);
    if (name == "block_index") {
      out.source = Source::kBlockIndex;
    } else if (name == "block_count") {
      out.source = Source::kBlockCount;
    } else if (name == "scratch") {
      out.source = Source::kScratch;
    } else {
      return argument(name, out);
    }
    return RONDO_OK;
  }

  Status argument(std::string_view name, Parameter& out) {
    const char kind = name.empty() ? '\0' : name.front();
    if ((kind != 't' && kind != 's' && kind != 'r') || name.size() < 2 ||
        !std::all_of(name.begin() + 1, name.end(), is_digit)) {
      return expected("a source (a literal, tN, sN, rN, block_index, block_count or scratch)");
    }
    name.remove_prefix(1);
    if (kind == 't') {
      RONDO_TRY(index(name, RONDO_MAX_TENSORS, "tensors", out.index));
      out.source = Source::kData;
      const size_t end = at_;
      if (accept('.')) return field(out);
      at_ = end;
      return RONDO_OK;
    }
    out.source = kind == 's' ? Source::kTaskScalar : Source::kRunScalar;
    return index(name, RONDO_MAX_SCALARS, "scalars", out.index);
  }

  Status field(Parameter& out) {
    const std::string_view name = take(is_word);
    if (name == "size" || name == "ld" || name == "ld_col") {
      out.source = name == "size" ? Source::kSize
                   : name == "ld" ? Source::kRowStride
                                  : Source::kColumnStride;
      return RONDO_OK;
    }
    if (name != "shape" && name != "strides") return expected("shape, strides, size, ld or ld_col");
    out.source = name == "shape" ? Source::kShape : Source::kStride;
    if (!accept('[')) return expected("'['");
    const std::string_view digits = take(is_digit);
    if (digits.empty()) return expected("a dimension");
    RONDO_TRY(index(digits, RONDO_MAX_DIMS, "dimensions", out.dimension));
    return accept(']') ? RONDO_OK : expected("']'");
  }

  template <class Index>
  Status index(std::string_view digits, int limit, const char* things, Index& out) {
    const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), out);
    if (read.ec == std::errc() && out < limit) return RONDO_OK;
    return here(
        fail(error_, RONDO_INVALID_ARGUMENT, "%s are numbered from 0 to %d", things, limit - 1));
  }

  Status character(Parameter& out) {
    constexpr std::string_view kEscapes = "\\'0nt";
    constexpr char kEscaped[] = {'\\', '\'', '\0', '\n', '\t'};
    char value = next();
    bool valid = value >= ' ' && value <= '~' && value != '\'';
    if (value == '\\') {
      const size_t escape = kEscapes.find(next());
      valid = escape != std::string_view::npos;
      if (valid) value = kEscaped[escape];
    }
    if (valid && next() == '\'' && store_integer(out.type, int{value}, out.literal))
      return RONDO_OK;
    return refuse("expected one ASCII character in single quotes");
  }

  Status number(Parameter& out) {
    const std::string_view literal = take(continues_number);
    switch (read_literal(literal, out.type, out.literal)) {
      case LiteralResult::kOk:
        return RONDO_OK;
      case LiteralResult::kMalformed:
        return expected("a number");
      case LiteralResult::kNotInteger:
        return expected("an integer");
      case LiteralResult::kOutOfRange:
        break;
    }
    return here(fail(error_, RONDO_INVALID_ARGUMENT, "%.*s does not fit %s", shown(literal.size()),
                     literal.data(), number_info(out.type).name));
  }

  Status check_pairing(const Parameter& parameter) {
    const Source from = parameter.source;
    const bool is_memory = from == Source::kData || from == Source::kScratch;
    const bool may_hold_address =
        from == Source::kLiteral || from == Source::kTaskScalar || from == Source::kRunScalar;
    if (parameter.passing == Passing::kAddress) {
      return is_memory || may_hold_address ? RONDO_OK
                                           : refuse("ptr takes tN, scratch, sN, rN or a literal");
    }
    if (parameter.passing == Passing::kPointer) {
      return is_memory ? RONDO_OK
                       : refuse("T* takes tN or scratch; use T& for a number, ptr for an address");
    }
    return is_memory ? refuse("this source is an address, so its type must be T* or ptr")
                     : RONDO_OK;
  }

  [[nodiscard]] char peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }
  char next() { return at_ < text_.size() ? text_[at_++] : '\0'; }

  void start_token() {
    while (is_space(peek())) ++at_;
    token_ = at_;
  }

  bool accept(char symbol) {
    start_token();
    if (peek() != symbol) return false;
    ++at_;
    return true;
  }

  std::string_view take(bool (*belongs)(char)) {
    start_token();
    while (belongs(peek())) ++at_;
    return {text_.data() + token_, at_ - token_};
  }

  static int shown(size_t length) { return static_cast<int>(std::min<size_t>(length, 24)); }

  Status here(Status status) {
    return prefix(error_, status, "signature, column %zu: ", token_ + 1);
  }
  Status refuse(const char* why) { return here(fail(error_, RONDO_INVALID_ARGUMENT, "%s", why)); }

  Status expected(const char* what) {
    if (token_ == text_.size()) {
      return here(fail(error_, RONDO_INVALID_ARGUMENT, "expected %s, but the text ends", what));
    }
    return here(fail(error_, RONDO_INVALID_ARGUMENT, "expected %s at \"%.*s\"", what,
                     shown(text_.size() - token_), text_.data() + token_));
  }

  std::string_view text_;
  rondo_error* error_;
  size_t at_ = 0;
  size_t token_ = 0;  // Where the token that an error would blame begins.
};

void note_named_layouts(std::span<Parameter> parameters) {
  for (Parameter& parameter : parameters) {
    NamedLayout& named = parameter.named;
    for (const Parameter& other : parameters) {
      if (other.index != parameter.index) continue;
      if (other.source == Source::kStride) named.strides |= 1U << other.dimension;
      if (other.source == Source::kRowStride) named.row_stride = true;
      if (other.source == Source::kColumnStride) named.column_stride = true;
      if (other.source == Source::kSize) named.size = true;
    }
  }
}

}  // namespace

Status parse_signature(std::string_view text, Signature& out, rondo_error* error) {
  out = {};
  if (text.size() > kMaxSignatureBytes) {
    return fail(error, RONDO_INVALID_ARGUMENT, "signature, column %zu: longer than %zu bytes",
                kMaxSignatureBytes + 1, kMaxSignatureBytes);
  }
  RONDO_TRY(Parser(text, error).signature(out));
  note_named_layouts({out.storage, out.parameter_count});
  return RONDO_OK;
}

}  // namespace rondo
