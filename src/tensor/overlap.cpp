#include "tensor/overlap.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/build.h"
#include "base/checked.h"
#include "tensor/tensor.h"

namespace rondo {
namespace {

using Step = Footprint::Step;

int64_t divide_up(int64_t value, int64_t divisor) {
  return value <= 0 ? 0 : (value - 1) / divisor + 1;
}

int64_t multiply_modulo(int64_t a, int64_t b, int64_t modulus) {
  int64_t product = 0;
  if (checked_multiply(a, b, &product)) return product % modulus;
  for (product = 0; b != 0; b /= 2, a = 2 * a % modulus) {
    if (b % 2 != 0) product = (product + a) % modulus;
  }
  return product;
}

// `value` and `modulus` have no common factor.
int64_t inverse_modulo(int64_t value, int64_t modulus) {
  int64_t remainder[2] = {modulus, value % modulus};
  int64_t factor[2] = {0, 1};
  while (remainder[1] != 0) {
    const int64_t quotient = remainder[0] / remainder[1];
    remainder[0] = std::exchange(remainder[1], remainder[0] - quotient * remainder[1]);
    factor[0] = std::exchange(factor[1], factor[0] - quotient * factor[1]);
  }
  return (factor[0] % modulus + modulus) % modulus;
}

// Whether i * a.bytes + j * b.bytes = sum, for some i and j in range. `divisor` is their gcd, and
// divides `sum`.
bool pair_reaches(Step a, Step b, int64_t divisor, int64_t sum) {
  const int64_t lowest = divide_up(sum - b.bytes * b.last, a.bytes);
  const int64_t highest = std::min(a.last, sum / a.bytes);
  const int64_t period = b.bytes / divisor;
  const int64_t residue =
      multiply_modulo(sum / divisor % period, inverse_modulo(a.bytes / divisor, period), period);
  return lowest + ((residue - lowest) % period + period) % period <= highest;
}

// Counting one view's indices backwards turns "do they meet?" into: does a sum of whole multiples
// of both views' steps fall in a window as wide as their runs together? Largest step first, the
// search fixes one step at a time, or two at once by the extended gcd, whichever leaves fewer
// cases. For slices of one array that is at most three cases an axis.
class SumSearch {
 public:
  SumSearch(const Footprint& a, const Footprint& b) : slack_(a.run + b.run - 2) {
    for (uint32_t i = a.step_count, j = b.step_count; i + j > 0;) {
      const bool from_a = j == 0 || (i > 0 && a.steps[i - 1].bytes >= b.steps[j - 1].bytes);
      const Step step = from_a ? a.steps[--i] : b.steps[--j];
      if (count_ > 0 && steps_[count_ - 1].bytes == step.bytes) {
        steps_[count_ - 1].last += step.last;
      } else {
        steps_[count_++] = step;
      }
    }
    for (uint32_t at = count_; at-- > 0;)
      reach_[at] = reach_[at + 1] + steps_[at].bytes * steps_[at].last;
  }

  // Whether steps `at` and later can sum to within [target - slack, target].
  bool reaches(uint32_t at, int64_t target) {  // NOLINT(misc-no-recursion): a level a step
    if (target < 0 || target - slack_ > reach_[at]) return false;
    if (at == count_) return true;
    const Step step = steps_[at];
    const int64_t first = divide_up(target - slack_ - reach_[at + 1], step.bytes);
    const int64_t last = std::min(step.last, target / step.bytes);
    // Bare metal has no room for the shortcut, and its arrays are short.
    if (!kIsBare && last - first > 2 && at + 1 < count_) {
      const int64_t divisor = std::gcd(step.bytes, steps_[at + 1].bytes);
      const int64_t first_sum = divide_up(target - slack_ - reach_[at + 2], divisor);
      const int64_t last_sum = std::min(target, reach_[at] - reach_[at + 2]) / divisor;
      if (last_sum - first_sum < last - first) {
        for (int64_t sum = first_sum * divisor; sum <= last_sum * divisor; sum += divisor) {
          if (--budget_ < 0) return true;
          if (pair_reaches(step, steps_[at + 1], divisor, sum) && reaches(at + 2, target - sum))
            return true;
        }
        return false;
      }
    }
    for (int64_t index = first; index <= last; ++index) {
      if (--budget_ < 0 || reaches(at + 1, target - index * step.bytes)) return true;
    }
    return false;
  }

 private:
  Step steps_[2 * RONDO_MAX_DIMS];
  int64_t reach_[2 * RONDO_MAX_DIMS + 1] = {};  // The largest sum from each step on.
  uint32_t count_ = 0;
  int64_t slack_;
  int64_t budget_ = 8192;
};

}  // namespace

Footprint footprint_of(const rondo_tensor& tensor) {
  Footprint print;
  print.begin = print.end = address_of(tensor);
  print.step_count = 0;
  if (!kIsMinimal && tensor.ndim == 1 && tensor.strides[0] == 1) {
    print.run = tensor.shape[0] * element_bytes(tensor.dtype);
    print.end += static_cast<uint64_t>(print.run);
    return print;
  }
  print.run = 0;
  if (is_empty(tensor)) return print;

  const int64_t element = element_bytes(tensor.dtype);
  print.end += static_cast<uint64_t>(element);
  Step sorted[RONDO_MAX_DIMS];
  uint32_t count = 0;
  for (uint32_t d = tensor.ndim; d-- > 0;) {
    if (tensor.shape[d] == 1 || tensor.strides[d] == 0) continue;
    const Step step{std::abs(tensor.strides[d]) * element, tensor.shape[d] - 1};
    const auto reach = static_cast<uint64_t>(step.bytes * step.last);
    if (tensor.strides[d] < 0) {
      print.begin -= reach;
    } else {
      print.end += reach;
    }
    uint32_t at = count++;
    for (; at > 0 && sorted[at - 1].bytes > step.bytes; --at) sorted[at] = sorted[at - 1];
    sorted[at] = step;
  }

  print.run = element;
  for (uint32_t at = 0; at < count; ++at) {
    if (sorted[at].bytes <= print.run) {
      print.run += sorted[at].bytes * sorted[at].last;
    } else {
      print.steps[print.step_count++] = sorted[at];
    }
  }
  return print;
}

bool overlaps(const Footprint& a, const Footprint& b) {
  if (!a.meets(b)) return false;
  if (a.step_count + b.step_count == 0) return true;
  return SumSearch(a, b).reaches(0, static_cast<int64_t>(b.end - 1 - a.begin));
}

}  // namespace rondo
