// Lambdas as tasks, and typed views.
#include <numeric>
#include <random>

#include "fixtures.h"

static_assert(std::is_same_v<decltype(in(std::declval<View<float>>())), ViewArg<const float>>);
static_assert(std::is_convertible_v<View<float>, View<const float>>);
static_assert(!std::is_constructible_v<View<float>, View<const float>>);
static_assert(!std::is_constructible_v<View<float>, View<double>>);

TEST_CASE("a lambda is given its views, in the order of the program") {
  Ints values(12);
  std::iota(values.begin(), values.end(), 0);
  Ints sums(4);
  const View<int32_t> matrix = view_of(values, {3, 4});
  const auto add_up = [](auto column, View<int32_t> sum) {
    static_assert(std::is_same_v<decltype(column(0, 0)), const int32_t&>);
    sum(0) = column(0, 0) + column(1, 0) + column(2, 0);
  };
  const Stats stats = chip().run([&](Orch& orch) {
    for (int row = 0; row < 3; ++row) {
      orch.submit(
          [row](View<int32_t> part) {
            for (int32_t& value : part.elements()) value *= row;
          },
          inout(matrix.slice(0, row, row + 1)));
    }
    for (int j = 0; j < 4; ++j)
      orch.submit(add_up, in(matrix.view({0, j}, {3, 1})), out(view_of(sums).slice(0, j, j + 1)));
  });
  CHECK(sums == Ints{20, 23, 26, 29});
  CHECK(stats.task_count == 7);
}

TEST_CASE("a lambda may take the call, untyped views or nothing, and has options") {
  Ints seen(6);
  int32_t* const to = seen.data();
  const Tensor all(seen);
  chip().run([&](Orch& orch) {
    const TaskId first = orch.submit([to] { to[0] = 1; });
    orch.submit(
        {.after = {first}}, [to] { to[1] = to[0] + 1; }, inout(all));
    orch.submit([](View<int32_t> view) { view(2) = view(1) + 1; }, inout(all));
    orch.submit(
        {.priority = 1, .blocks = 2, .sync_start = true},
        [](Call& call, const Tensor& view) {
          call.barrier();
          view.at<int32_t>({3 + call.block_index()}) = 4;
        },
        inout(all));
    orch.submit(
        +[](Call& call) { call.tensor(0).at<int32_t>({5}) = 5; }, inout(all));
  });
  CHECK(seen == Ints{1, 2, 3, 4, 4, 5});
}

TEST_CASE("an in() view cannot be written") {
  Ints values{1};
  const Worker worker = chip();
  check_throws(RONDO_INVALID_ARGUMENT, "write to a read-only", [&] {
    worker.run([&](Orch& orch) { orch.submit([](View<int32_t>) {}, in(Tensor(values))); });
  });
}

TEST_CASE("a lambda's code, exception or misuse fails the run") {
  const Worker worker = chip();
  CHECK(error_of([&] {
          worker.run([](Orch& orch) { orch.submit([] { return 7; }); });
        }).user_code() == 7);
  CHECK_THROWS_AS(
      worker.run([](Orch& orch) { orch.submit([] { throw std::range_error("far"); }); }),
      std::range_error);
  Program without;
  without.orchestration([](Orch& orch) { orch.submit([] {}); });
  check_throws(RONDO_INVALID_STATE, "with_lambdas", [&] { worker.bind(without).run(); });
  CHECK(worker.bind(without.with_lambdas()).run().task_count == 1);
}

// AddressSanitizer may keep local variables off the stack.
#ifndef RONDO_TESTS_SANITIZED
TEST_CASE("a task that refers to the orchestration's local variables is refused") {
  const Worker worker = chip();
  int64_t total = 0;
  check_throws(RONDO_INVALID_ARGUMENT, "capture it by value", [&] {
    worker.run([&](Orch& orch) {
      for (int i = 0; i < 3; ++i) orch.submit([&] { total += i; });
    });
  });
  check_throws(RONDO_INVALID_ARGUMENT, "local variable", [&] {
    worker.run([](Orch& orch) {
      double local[4];
      orch.submit([] {}, out(view_of(local, {4})));
    });
  });
  worker.run([&](Orch& orch) {
    for (int i = 0; i < 3; ++i) orch.submit([&, i] { total += i; }, inout(view_of(&total, {})));
  });
  CHECK(total == 3);
}

TEST_CASE("a reference beside padding is refused, or else its task is waited for") {
  int64_t total = 0;
  const Error error = error_of([&] {
    chip().run([&](Orch& orch) {
      for (int i = 0; i < 4; ++i)
        orch.submit([&, factor = 2.0F] { total += i * static_cast<int>(factor); });
    });
  });
  CHECK(error.status() == (detail::kCanClearPadding ? RONDO_INVALID_ARGUMENT : RONDO_OK));
  CHECK(total == (detail::kCanClearPadding ? 0 : 12));
}
#endif

TEST_CASE("verifying sees a changed capture, and not what is left in padding") {
  struct Padded {
    char step;
    int64_t* target;
    void operator()() const { *target += step; }
  };
  int64_t result = 0;
  char step = 1;
  int garbage = 0;
  Program program("padded", [&](Orch& orch) {
    Padded padded;
    std::memset(static_cast<void*>(&padded), ++garbage, sizeof padded);
    padded.step = step;
    padded.target = &result;
    orch.submit(padded);
  });
  const Worker worker = chip();
  const Callable callable = worker.bind(program.verify_graph());
  for (int round = 0; round < 3; ++round) callable.run();
  CHECK(result == 3);
  step = 2;
  check_throws(RONDO_ORCHESTRATION_FAILED, "differs", [&] { callable.run(); });
}

TEST_CASE("verifying compares the first byte of each padded scalar, and all else") {
  rondo_kernel_desc desc = detail::sized<rondo_kernel_desc>();
  desc.fn = [](const rondo_kernel_call*) { return 0; };
  desc.flags = RONDO_KERNEL_PADDED_SCALARS;
  Program program;
  const Kernel padded = program.kernel(desc);
  uint64_t word = 0;
  int32_t priority = 0;
  program.orchestration([&](Orch& orch) { orch.submit(Task(padded, {word}).priority(priority)); });
  const Worker worker = chip();
  const auto passes = [&](uint64_t changed_word, int32_t changed_priority) {
    const Callable callable = worker.bind(program.verify_graph());
    word = 0, priority = 1;
    callable.run();
    word = changed_word, priority = changed_priority;
    return error_of([&] { callable.run(); }).status() == RONDO_OK;
  };
  CHECK(passes(0x00FF00FFFF00FF00, 1));
  CHECK_FALSE(passes(0x0100000000000001, 1));
  CHECK_FALSE(passes(0x00FF00FFFF00FF00, 2));
}

TEST_CASE("an address that is left in a function's padding is no reference") {
  struct Padded {
    char small;
    int64_t* target;
    void operator()() const { *target = small == 7 ? 1 : 2; }
  };
  int64_t result = 0;
  chip().run([&](Orch& orch) {
    Padded padded;
    const void* const local = &padded;
    std::memcpy(static_cast<void*>(&padded), &local, sizeof local);
    padded.small = 7;
    padded.target = &result;
    orch.submit(padded, inout(view_of(&result, {})));
  });
  CHECK(result == 1);
}

TEST_CASE("what a lambda owns is released, whether or not it runs") {
  const auto owned = std::make_shared<int32_t>(3);
  Ints total{0};
  bool fails = false;
  Program program("owning", [&](Orch& orch) {
    orch.submit([&] { return fails ? 1 : 0; }, inout(view_of(total)));
    for (int i = 0; i < 10; ++i) {
      orch.submit(
          {.blocks = 2},
          [owned, extra = std::make_unique<int32_t>(i)](Call& call, View<int32_t> sum) {
            if (call.block_index() == 1) sum(0) += *owned + *extra;
          },
          inout(view_of(total)));
    }
  });
  const Worker worker = chip(1);
  const Callable callable = worker.bind(program);
  callable.run();
  CHECK(total[0] == 75);
  CHECK(owned.use_count() == 1);
  fails = true;
  CHECK_THROWS_AS(callable.start().wait(), Error);
  CHECK(owned.use_count() == 1);
  check_throws(RONDO_INVALID_ARGUMENT, "plain data",
               [&] { worker.bind(program.static_graph()).run(); });
}

TEST_CASE("what a lambda owns outlasts its fold and its own tasks") {
  using rondo::View;
  const bool nests = GENERATE(false, true);
  double total = 0, when_let_go = -1;
  rondo::WorkerOptions options;
  options.core_count = 1;
  options.flags = RONDO_WORKER_NO_INLINE;
  const View<double> view = rondo::view_of(&total, {1});
  rondo::Worker(options).run([&](rondo::Orch& orch) {
    std::shared_ptr<double> owner(&total, [&](const double* value) { when_let_go = *value; });
    const auto add = [](View<double> sum) { sum(0) += 1; };
    if (nests) {
      orch.submit([owner = std::move(owner), add](
                      rondo::Call& call, View<double> sum) { call.orch().submit(add, inout(sum)); },
                  inout(view));
    } else {
      orch.submit([owner = std::move(owner), add](View<double> sum) { add(sum); }, into_sum(view));
    }
  });
  CHECK(when_let_go == 1);
}

TEST_CASE("lambdas of many types replay, on the views of each run") {
  const auto steps =
      []<int... N>(Orch & orch, const View<int32_t>& view, std::integer_sequence<int, N...>) {
    // With `one`, it leaves padding in the lambda, if the compiler can clear that.
    std::conditional_t<rondo::detail::kCanClearPadding, char, int> base = 2;
    std::conditional_t<rondo::detail::kCanClearPadding, int64_t, int> one = 1;
    const auto step = [&](auto digit) {
      orch.submit(
          [base, one](View<int32_t> x) {
            x(0) = x(0) * base + decltype(digit)() % 2 * static_cast<int>(one);
          },
          inout(view));
    };
    (step(std::integral_constant<int, N>()), ...);
  };
  Program program("binary", [&](Orch& orch, const Args& args) {
    steps(orch, args.tensor(0), std::make_integer_sequence<int, 12>());
  });
  const Worker worker = chip();
  const Callable callable = worker.bind(program.static_graph());
  Ints first{0};
  Ints second{1};
  callable.run({inout(view_of(first))});
  CHECK(callable.run({inout(view_of(second))}).replayed);
  CHECK(first[0] == 0b010101010101);
  CHECK(second[0] == 0b1010101010101);
}

TEST_CASE("slices and boxes are those of the C surface") {
  std::mt19937 random(1);
  const auto pick = [&] { return static_cast<int64_t>(random() % 7) - 1; };
  std::vector<double> values(20);
  int mismatches = 0;
  const auto compare = [&](rondo_status status, const rondo_tensor& expected, const auto& make) {
    try {
      const Tensor made = make();
      mismatches += status != RONDO_OK || std::memcmp(&made.raw(), &expected, sizeof expected) != 0;
    } catch (const Error&) {
      mismatches += status == RONDO_OK;
    }
  };
  for (int round = 0; round < 600; ++round) {
    const View<double> whole = view_of(values, {4, 5}).slice(0, 3, -1, -1).transpose(0, round % 2);
    const Tensor& untyped = whole;
    const int64_t start[] = {pick(), pick()};
    const int64_t extent[] = {pick(), pick()};
    const uint32_t dim = round % 3;
    const int64_t step = round % 5 == 0 ? pick() : 1;
    rondo_tensor expected;
    rondo_status status =
        rondo_tensor_slice(&expected, &whole.raw(), dim, start[0], start[1], step);
    compare(status, expected, [&] { return whole.slice(dim, start[0], start[1], step); });
    compare(status, expected, [&] { return untyped.slice(dim, start[0], start[1], step); });
    status = rondo_tensor_view(&expected, &whole.raw(), start, extent);
    compare(status, expected, [&] { return whole.view({start, 2}, {extent, 2}); });
    compare(status, expected, [&] { return untyped.view({start, 2}, {extent, 2}); });
  }
  CHECK(mismatches == 0);
}
