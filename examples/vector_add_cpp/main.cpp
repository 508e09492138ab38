// c = a + b, one task for each chunk.
#include <cstdio>
#include <rondo/rondo.hpp>
#include <vector>

int main() try {
  const int64_t n = 4096, chunk = 512;
  std::vector<float> a(n), b(n), c(n);
  for (int64_t i = 0; i < n; ++i) a[i] = static_cast<float>(i), b[i] = 2 * a[i];

  rondo::Program program("vector_add");
  const rondo::Kernel add = program.kernel("add", [](rondo::Call& call) {
    const auto x = call.tensor(0).elements<const float>();
    const auto y = call.tensor(1).elements<const float>();
    const auto sum = call.tensor(2).elements<float>();
    for (size_t i = 0; i < sum.size(); ++i) sum[i] = x[i] + y[i];
  });
  // Sequential code. Rondo orders the tasks whose views overlap, and runs the rest in parallel.
  program.orchestration([=](rondo::Orch& orch, const rondo::Args& args) {
    for (int64_t i = 0; i < n; i += chunk) {
      const auto part = [&](size_t t) { return args.tensor(t).slice(0, i, i + chunk); };
      orch.submit(add, {rondo::in(part(0)), rondo::in(part(1)), rondo::out(part(2))});
    }
  });

  const rondo::Worker worker;
  worker.bind(program).run(
      {rondo::in(rondo::Tensor(a)), rondo::in(rondo::Tensor(b)), rondo::out(rondo::Tensor(c))});

  bool wrong = false;
  for (int64_t i = 0; i < n; ++i) wrong |= c[i] != a[i] + b[i];
  std::puts(wrong ? "wrong result" : "c = a + b: correct");
  return wrong ? 1 : 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
