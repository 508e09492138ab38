// Nested tasks on the model: their time, their orders, and the check of their views.
#include <set>

#include "sim_chip.h"
#include "support/nest.h"

using namespace harness;

namespace {

// Adds 1 to each word, by halving.
void halve(Nest& nest, Call call, bool waits) {
  const rondo_tensor& view = tensor(call, 0);
  if (view.shape[0] == 1) {
    ++at(view);
    return;
  }
  Orch own = nest.orch(call);
  const int64_t half = view.shape[0] / 2;
  for (const int64_t first : {int64_t{0}, half})
    own.submit({inout(words(&at(view, first), half))},
               [&nest, waits](Call child) { halve(nest, child, waits); });
  if (waits) own.wait(in(view));
}

}  // namespace

TEST_CASE("a recursion's modelled time falls with the cores, whether or not it waits") {
  const bool waits = GENERATE(false, true);
  const auto time_on = [&](uint32_t cores) {
    Nest nest;
    std::array<int64_t, 64> data{};
    const Outcome outcome = sim_chip(R"("default_cost_ns": 100000)", cores).run([&](Orch& orch) {
      orch.submit({inout(words(data.data(), 64))}, [&](Call call) { halve(nest, call, waits); });
    });
    CHECK_OK(outcome);
    CHECK(std::ranges::count(data, 1) == 64);
    return outcome.stats.device_wall_ns;
  };
  CHECK(time_on(1) >= 127 * 100'000);
  CHECK(time_on(8) < time_on(1) / 5);
  CHECK(time_on(64) >= 7 * 100'000);
}

TEST_CASE("seeds try other orders of a kernel's tasks, each the same every time") {
  std::set<std::string> orders;
  for (int seed = 1; seed <= 24; ++seed) {
    Chip chip = sim_chip(seed_member(seed) + R"(, "check": true)", 3);
    const auto run = [&] {
      Nest nest;
      std::string order;
      std::array<int64_t, 8> data{};
      const rondo_tensor all = words(data.data(), 8);
      CHECK_OK(chip.run([&](Orch& orch) {
        orch.submit({inout(all)}, [&](Call call) {
          Orch own = nest.orch(call);
          for (const char name : {'a', 'b', 'c'})
            own.submit({in(all)}, [&, name] { order += name; });
          own.submit({inout(all)}, [&](Call child) { halve(nest, child, true); });
          own.submit({in(all)}, rondo_kernel_barrier,
                     {.blocks = 3, .flags = RONDO_TASK_SYNC_START});
          own.wait(inout(all));
        });
        for (int other = 0; other < 6; ++other) orch.submit({}, [&] { order += '.'; });
      }));
      CHECK(std::ranges::count(data, 1) == 8);
      return order;
    };
    const std::string order = run();
    CHECK(run() == order);
    orders.insert(order);
  }
  CHECK(orders.size() > 8);
}

TEST_CASE("the check refuses a child that leaves its parent's views, and no other") {
  Nest nest;
  std::array<int64_t, 8> data{};
  const auto run = [&](const std::function<void(Orch&)>& submit) {
    Chip chip = sim_chip(R"("check": true)", 2);
    return Graph(
               chip, {},
               [&](Orch& orch) {
                 orch.submit({out(words(&data[0], 2)), inout(words(&data[2], 2))}, [&](Call call) {
                   Orch own = nest.orch(call);
                   own.submit({out(words(&data[0], 3))}, [&] { data[0] = data[1] = data[2] = 1; });
                   submit(own);
                 });
               })
        .run({{inout(words(data.data(), 8))}});
  };
  CHECK_OK(run([](Orch& own) {
    int64_t local = 0;
    own.submit({inout(word(local)), inout(own.alloc_words(4))});
    own.wait(in(word(local)));
  }));
  for (const Use& use : {inout(words(&data[3], 2)), in(word(data[7]))}) {
    const Outcome outcome = run([&](Orch& own) { own.submit({use}); });
    CHECK_STATUS(outcome, RONDO_ACCESS_VIOLATION);
    CHECK_THAT(outcome.message(), contains("tensors[0]: the view leaves"));
  }
  const Outcome stray =
      run([&](Orch& own) { own.submit({inout(word(data[2]))}, [&] { ++data[3]; }); });
  CHECK_STATUS(stray, RONDO_ACCESS_VIOLATION);
  CHECK_THAT(stray.message(), contains("wrote outside its views"));
}
