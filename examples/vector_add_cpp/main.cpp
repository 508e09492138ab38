// c = a + b, one task for each chunk.
#include <cstdio>
#include <rondo/rondo.hpp>
#include <vector>

int main() try {
  const int64_t n = 4096, chunk = 512;
  std::vector<float> a(n), b(n), c(n);
  for (int64_t i = 0; i < n; ++i) a[i] = static_cast<float>(i), b[i] = 2 * a[i];

  using rondo::View;
  const auto add = [=](View<const float> x, View<const float> y, View<float> sum) {
    for (int64_t i = 0; i < chunk; ++i) sum(i) = x(i) + y(i);
  };
  // Sequential code. Rondo orders the tasks whose views overlap, and runs the rest in parallel.
  rondo::Worker().run([&](rondo::Orch& orch) {
    for (int64_t i = 0; i < n; i += chunk) {
      const auto part = [=](std::vector<float>& all) {
        return rondo::view_of(all).slice(0, i, i + chunk);
      };
      orch.submit(add, in(part(a)), in(part(b)), out(part(c)));
    }
  });

  bool wrong = false;
  for (int64_t i = 0; i < n; ++i) wrong |= c[i] != a[i] + b[i];
  std::puts(wrong ? "wrong result" : "c = a + b: correct");
  return wrong ? 1 : 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
