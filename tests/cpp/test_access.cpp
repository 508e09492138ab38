// Commuting and reducing uses, early release, and the complex and boolean types.
#include <complex>

#include "fixtures.h"

static_assert(dtype_of<std::complex<float>>() == RONDO_C64);
static_assert(dtype_of<const std::complex<double>>() == RONDO_C128);
static_assert(dtype_of<bool>() == RONDO_BOOL);

TEST_CASE("commuting tasks all take effect") {
  Ints counts(9);
  chip().run([&](Orch& orch) {
    for (int i = 0; i < 8; ++i) {
      orch.submit([](View<int32_t> pair) { ++pair(0), ++pair(1); },
                  commute(view_of(counts).slice(0, i, i + 2)));
    }
  });
  CHECK(counts == Ints{1, 2, 2, 2, 2, 2, 2, 2, 1});
}

TEST_CASE("each reduction folds its tasks' private views into the real one") {
  std::complex<double> sum(1, 1);
  double product = 2;
  int32_t least = 3;
  bool any = false;
  chip().run([&](Orch& orch) {
    for (int i = 1; i <= 4; ++i) {
      orch.submit(
          [i](View<std::complex<double>> s, View<double> p, View<int32_t> l, View<bool> a) {
            s() += std::complex<double>(i, -i);
            p() *= i;
            l() = std::min(l(), i + 1);
            a() = a() || i == 2;
          },
          into_sum(view_of(&sum, {})), into_product(view_of(&product, {})),
          into_min(view_of(&least, {})), into_max(Tensor(&any, {})));
    }
  });
  CHECK(sum == std::complex<double>(11, -9));
  CHECK(product == 48);
  CHECK(least == 2);
  CHECK(any);
}

TEST_CASE("a window slides over more memory than the heap holds") {
  Config config;
  config.runtime_env.ring_heap = 16384;
  Ints last{0};
  chip().run(
      [&](Orch& orch) {
        View<int32_t> previous = orch.alloc<int32_t>({1024});
        orch.submit([](View<int32_t> first) { first(0) = 0; }, out(previous));
        for (int step = 0; step < 20; ++step) {
          const View<int32_t> next = orch.alloc<int32_t>({1024});
          orch.submit([](auto from, auto to, auto seen) { seen(0) = to(0) = from(0) + 1; },
                      in(previous), out(next), out(view_of(last)));
          orch.release(previous);
          previous = next;
        }
      },
      config);
  CHECK(last[0] == 20);
}
