#include "tensor/cover.h"

#include <random>
#include <set>

#include "support/catch.h"

using namespace rondo;

namespace {

std::set<char*> bytes_of(const rondo_tensor& view) {
  std::set<char*> bytes;
  for (int64_t row = 0; row < view.shape[0]; ++row) {
    for (int64_t column = 0; column < view.shape[1]; ++column)
      bytes.insert(static_cast<char*>(view.data) + row * view.strides[0] +
                   column * view.strides[1]);
  }
  return bytes;
}

}  // namespace

TEST_CASE("a view covers its own slices, and nothing that has another byte") {
  static char memory[1024];
  std::mt19937 random(1);
  const auto below = [&](int64_t bound) { return static_cast<int64_t>(random() % bound); };
  for (int round = 0; round < 3000; ++round) {
    const rondo_tensor outer{.data = memory + 100,
                             .dtype = RONDO_U8,
                             .ndim = 2,
                             .shape = {1 + below(6), 1 + below(6)},
                             .strides = {18 + below(3), 1 + below(3)}};
    rondo_tensor inner = outer;
    for (int dim = 0; dim < 2; ++dim) {
      const int64_t start = below(outer.shape[dim]), step = 1 + below(2);
      inner.data = static_cast<char*>(inner.data) + start * outer.strides[dim];
      inner.shape[dim] = 1 + below((outer.shape[dim] - start + step - 1) / step);
      inner.strides[dim] *= step;
    }
    REQUIRE(covers(footprint_of(outer), footprint_of(inner)));

    inner.data = static_cast<char*>(inner.data) + below(5) - 2;
    inner.strides[below(2)] += below(3) - 1;
    if (covers(footprint_of(outer), footprint_of(inner)))
      REQUIRE(std::ranges::includes(bytes_of(outer), bytes_of(inner)));
  }
}
