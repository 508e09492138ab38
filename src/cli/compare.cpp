#include "cli/compare.h"

#include <cmath>
#include <cstring>
#include <sstream>

namespace rondo::cli {
namespace {

bool is_nan(const Number& number) { return std::isnan(number.real()) || std::isnan(number.imag()); }

bool matches(const Number& actual, const Number& expected, Tolerance tolerance) {
  if (is_nan(actual) || is_nan(expected)) return is_nan(actual) && is_nan(expected);
  if (actual == expected) return true;
  const long double distance = std::abs(actual - expected);
  return std::isfinite(distance) &&
         distance <= tolerance.absolute + tolerance.relative * std::abs(expected);
}

Shape index_of(size_t position, const Shape& shape) {
  Shape index(shape.size());
  auto rest = static_cast<int64_t>(position);
  for (size_t dim = shape.size(); dim-- > 0; rest /= shape[dim]) index[dim] = rest % shape[dim];
  return index;
}

}  // namespace

std::optional<std::string> find_mismatch(const DenseArray& actual, const DenseArray& expected,
                                         Tolerance tolerance) {
  if (&actual.dtype() == &expected.dtype() &&
      std::memcmp(actual.element(0), expected.element(0), actual.bytes().size()) == 0) {
    return std::nullopt;
  }
  size_t first = 0;
  size_t count = 0;
  for (size_t at = 0; at < actual.size(); ++at) {
    if (matches(actual.dtype().load(actual.element(at)),
                expected.dtype().load(expected.element(at)), tolerance)) {
      continue;
    }
    if (count++ == 0) first = at;
  }
  if (count == 0) return std::nullopt;
  std::ostringstream text;
  text << "first mismatch at " << format_shape(index_of(first, actual.shape())) << ": got "
       << actual.dtype().format(actual.element(first)) << ", expected "
       << expected.dtype().format(expected.element(first)) << " (" << count << " of "
       << actual.size() << " elements differ; rtol " << tolerance.relative << ", atol "
       << tolerance.absolute << ")";
  return text.str();
}

}  // namespace rondo::cli
