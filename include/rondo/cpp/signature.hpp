/** @file
 * What the binding reads from a foreign kernel's signature. The runtime checks its syntax. Not for
 * users. */
#ifndef RONDO_CPP_SIGNATURE_HPP
#define RONDO_CPP_SIGNATURE_HPP

#include <rondo/cpp/scalar.hpp>
#include <rondo/cpp/span.hpp>

#include <cstdlib>

namespace rondo {
inline namespace v1 {

/** @cond */
namespace detail {

struct ForeignParameter {
  std::string type;  // Such as "f64", or "f64*" for a pointer or a reference.
  char source = 0;   // 's' for sN, and 'r' for rN.
  size_t scalar = 0;
};

inline std::vector<ForeignParameter> parameters_of(const std::string& signature) {
  std::vector<ForeignParameter> parameters;
  for (size_t at = 0; (at = signature.find_first_of("(,", at)) != std::string::npos;) {
    const char* text = &signature[++at];
    char type[8] = "";
    char next = 0;
    char digits[4] = "";
    // A comma in quotes is followed by no type.
    if (std::sscanf(text, " %7[a-z0-9] %c", type, &next) != 2 || next == ')') continue;
    ForeignParameter parameter;
    parameter.type = std::string(type) + (next == '*' || next == '&' ? "*" : "");
    if (std::sscanf(text, " %*[a-z0-9]%*[& \t\n\v\f\r]%c%3[0-9]", &next, digits) == 2) {
      parameter.source = next;
      parameter.scalar = std::strtoul(digits, nullptr, 10);
    }
    parameters.push_back(parameter);
  }
  return parameters;
}

// How it wants the scalars of a task, for the source 's', or of the run, for 'r'.
inline ScalarRule scalar_rule_of(const std::string& signature, char source) {
  ScalarRule rule;
  for (const ForeignParameter& parameter : parameters_of(signature)) {
    if (parameter.source != source) continue;
    const bool is_complex = parameter.type == "c64*" || parameter.type == "c128*";
    const Kind kind = is_complex || parameter.type[0] == 'f' ? Kind::floating : Kind::integer;
    const size_t end = parameter.scalar + (is_complex ? 2 : 1);
    if (end > rule.wanted.size()) rule.wanted.resize(end);
    for (size_t index = parameter.scalar; index < end; ++index) {
      if (rule.wanted[index] != Kind::unknown && rule.wanted[index] != kind) {
        refuse_scalar(source == 's' ? "scalar" : "run scalar", index,
                      "is declared both as an integer and as floating-point; pass it twice");
      }
      rule.wanted[index] = kind;
    }
  }
  return rule;
}

// How a signature spells a floating-point parameter, or a pointer to one; else empty.
template <class T>
const char* floating_spelling() {
  using Number = typename std::remove_cv<
      typename std::remove_pointer<typename std::remove_reference<T>::type>::type>::type;
  const bool is_address = std::is_pointer<T>::value || std::is_reference<T>::value;
  if (std::is_same<Number, float>::value) return is_address ? "f32*" : "f32";
  if (std::is_same<Number, double>::value) return is_address ? "f64*" : "f64";
  return "";
}

// Refuses the mistakes that would hand the function garbage without a crash. A function may be
// declared with fewer parameters than it has, as Fortran's often are.
inline void check_signature(const std::string& name, const std::string& signature,
                            Span<const char* const> declared) {
  if (signature.find(')') == std::string::npos) return;
  const std::vector<ForeignParameter> parameters = parameters_of(signature);
  for (size_t index = 0; index < declared.size(); ++index) {
    if (index < parameters.size()) {
      const std::string& given = parameters[index].type;
      const std::string wanted = declared[index];
      const auto is_float = [](const std::string& type) { return type == "f32" || type == "f64"; };
      const bool are_float_pointers = given[0] == 'f' && !wanted.empty();
      if (given == wanted || !(is_float(given) || is_float(wanted) || are_float_pointers)) continue;
    }
    throw Error(RONDO_INVALID_ARGUMENT,
                "the signature of '" + name + "' does not match parameter " +
                    decimal(static_cast<int64_t>(index + 1)) + " of its function");
  }
}

}  // namespace detail
/** @endcond */

}  // namespace v1
}  // namespace rondo

#endif
