// Tasks that make tasks.
#include <algorithm>
#include <numeric>
#include <random>

#include "fixtures.h"

namespace {

void sort_in_tasks(Call& call, const View<int32_t>& all) {
  const Span<int32_t> values = all.elements();
  if (values.size() < 2) return;
  const auto middle = static_cast<int64_t>(values.size() / 2);
  std::nth_element(values.begin(), values.begin() + middle, values.end());
  Orch orch = call.orch();
  orch.submit(sort_in_tasks, inout(all.slice(0, 0, middle)));
  orch.submit(sort_in_tasks, inout(all.slice(0, middle, all.size())));
}

int64_t fibonacci(Call& call, int n) {
  if (n < 2) return n;
  int64_t first = 0;
  Orch orch = call.orch();
  orch.submit([n, &first](Call& child) { first = fibonacci(child, n - 1); });
  const int64_t second = fibonacci(call, n - 2);
  call.wait();
  return first + second;
}

}  // namespace

TEST_CASE("a lambda's task submits tasks on parts of its view") {
  Ints values(300);
  std::iota(values.begin(), values.end(), 0);
  const Ints sorted = values;
  std::shuffle(values.begin(), values.end(), std::mt19937(1));
  chip().run([&](Orch& orch) { orch.submit(sort_in_tasks, inout(view_of(values))); });
  CHECK(values == sorted);
}

TEST_CASE("a kernel waits for children that fill its local variables") {
  int64_t result = 0;
  chip().run([&](Orch& orch) { orch.submit([&](Call& call) { result = fibonacci(call, 12); }); });
  CHECK(result == 144);
}

TEST_CASE("a named kernel submits itself") {
  Program program;
  const Kernel fibonacci = program.kernel("fibonacci", [](Call& call) {
    const int n = call.scalar<int>(0);
    int64_t parts[2] = {n, 0};
    if (n >= 2) {
      const View<int64_t> both = view_of(parts, {2});
      Orch orch = call.orch();
      orch.submit(call.kernel(), {out(both.slice(0, 0, 1)), n - 1});
      orch.submit(call.kernel(), {out(both.slice(0, 1, 2)), n - 2});
      orch.wait(both);
    }
    *call.tensor(0).data<int64_t>() = parts[0] + parts[1];
  });
  program.orchestration([=](Orch& orch, const Args& args) {
    orch.submit(fibonacci, {out(args.tensor(0)), 10});
  });
  int64_t result = 0;
  chip().bind(program).run({out(view_of(&result, {}))});
  CHECK(result == 55);
}

// AddressSanitizer may keep local variables off the stack.
#ifndef RONDO_TESTS_SANITIZED
TEST_CASE("a handle waits for the tasks that were given its kernel's local variables") {
  int32_t seen = 0;
  chip().run([&](Orch& orch) {
    orch.submit([&](Call& call) {
      int32_t count = 0;
      {
        Orch children = call.orch();
        for (int i = 0; i < 5; ++i)
          children.submit([](View<int32_t> sum) { ++sum(); }, inout(view_of(&count, {})));
      }
      seen = count;
    });
  });
  CHECK(seen == 5);
}
#endif

TEST_CASE("a kernel that throws outlives its children, and their exceptions reach the caller") {
  const Worker worker = chip();
  std::atomic<int> ended{0};
  int ended_by_then = 0;
  const auto parent = [&](Call& call) {
    try {
      Orch orch = call.orch();
      for (int i = 0; i < 3; ++i) orch.submit([count = &ended] { ++*count; });
      throw std::range_error("parent");
    } catch (...) {
      ended_by_then = ended;
      throw;
    }
  };
  CHECK_THROWS_AS(worker.run([&](Orch& orch) { orch.submit(parent); }), std::range_error);
  CHECK(ended_by_then == 3);
  const auto waits = [](Call& call) {
    call.orch().submit([] { throw std::domain_error("child"); });
    call.wait();
  };
  CHECK_THROWS_AS(worker.run([&](Orch& orch) { orch.submit(waits); }), std::domain_error);
}

TEST_CASE("a static graph's kernel submits anew in each replay, lambdas that own memory too") {
  Program program("parent", [](Orch& orch, const Args& args) {
    orch.submit(
        [](Call& call, View<int32_t> sum) {
          call.orch().submit([steps = Ints{2, 3}](View<int32_t> to) { to(0) += steps[1]; },
                             inout(sum));
        },
        inout(View<int32_t>(args.tensor(0))));
  });
  const Worker worker = chip();
  const Callable callable = worker.bind(program.static_graph());
  Ints sum{0};
  callable.run({inout(view_of(sum))});
  CHECK(callable.run({inout(view_of(sum))}).replayed);
  CHECK(sum[0] == 6);
}
