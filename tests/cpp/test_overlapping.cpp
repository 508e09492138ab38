// Runs that overlap, and polled tasks.
#include <atomic>

#include "fixtures.h"

TEST_CASE("two runs of a concurrent program are in progress at once", "[onboard]") {
  std::atomic<int> arrived{0};
  Program program("meet", [&](Orch& orch, const Args& args) {
    orch.submit(
        [&arrived, step = Ints{7}](Call& call, View<int32_t> result) {
          ++arrived;
          call.poll([&arrived, result, step] {
            result(0) = step[0];
            return arrived == 2;
          });
        },
        out(View<int32_t>(args.tensor(0))));
  });
  const Worker worker({.core_count = 2, .run_count = 2});
  const Callable callable = worker.bind(program.concurrent());
  std::atomic<int> done{0};
  Config config;
  config.timeout = 60s;
  config.priority = 1;
  config.on_done = [&](rondo_status how) { done += how == RONDO_OK ? 1 : 0; };
  Ints first{0};
  Ints second{0};
  Run one = callable.start({out(view_of(first))}, config);
  Run other = callable.start({out(view_of(second))}, config);
  worker.wait();
  CHECK(done == 2);
  CHECK(worker.wait_for(0s));
  CHECK(first[0] + second[0] == 14);
  worker.trim();
}

TEST_CASE("on_done hears of a failure, beside the caller's own run_data") {
  int mine = 0;
  rondo_status heard = RONDO_OK;
  Config config;
  config.run_data = &mine;
  config.on_done = [&](rondo_status how) {
    heard = how;
    throw std::range_error("dropped");
  };
  const auto fails = [](Call& call) { return ++*static_cast<int*>(call.run_data()); };
  CHECK(error_of([&] { chip().bind(one_task(fails)).run({}, config); }).user_code() == 1);
  CHECK(heard == RONDO_KERNEL_FAILED);
}

TEST_CASE("a kernel runs a concurrent program on its own worker") {
  const Worker worker = chip();
  const Callable library = worker.bind(one_task(increment).concurrent());
  Ints values{1, 2};
  worker.run([&](Orch& orch) {
    orch.submit([&](const Tensor& all) { library.run({inout(all)}); }, inout(Tensor(values)));
  });
  CHECK(values == Ints{2, 3});
}

TEST_CASE("a polled task ends when its test says so, and the test is then dropped") {
  const auto tries = std::make_shared<int>(0);
  const Worker worker = chip();
  worker.bind(one_task([&](Call& call) { call.poll([tries] { return ++*tries == 3; }); })).run();
  CHECK(*tries == 3);
  CHECK(tries.use_count() == 1);
  const auto throws = [](Call& call) { call.poll([]() -> bool { throw std::range_error("no"); }); };
  CHECK_THROWS_AS(worker.bind(one_task(throws)).run(), std::range_error);
}

TEST_CASE("what a failed run's lambdas own goes though the worker is never idle") {
  const auto held = std::make_shared<detail::HeldClosures>();
  const auto owned = std::make_shared<int>();
  auto failed = std::make_unique<detail::HeldClosures::Lease>(held);
  held->add(owned);
  const detail::HeldClosures::Lease later(held);
  const uint64_t number = held->add(owned);
  failed.reset();
  CHECK(owned.use_count() == 2);
  CHECK(held->take(number, 1) == owned);
}
