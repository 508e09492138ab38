// Runs that overlap on a host or pod, and share its children.
#include <csignal>
#include <list>

#include "hierarchy/family.h"

using namespace harness;

namespace {

constexpr uint32_t kOverlaps = RONDO_CALLABLE_CONCURRENT;

// Adds its scalar to its argument, on any child.
void add_on_a_child(Orch& orch) { ask(orch, {inout(orch.tensor(0))}, {kAdd, orch.scalar(0)}); }

}  // namespace

TEST_CASE("a run uses the children that another leaves, and outlives its cancel", "[pod]") {
  Family& all = family();
  Token token;
  Graph held(all, all.setup(kOverlaps),
             [](Orch& orch) { ask(orch, {}, {kAwaitCancel}, {.targets = {0}}); });
  Graph pinned(all, all.setup(kOverlaps), [](Orch& orch) {
    ask(orch, {inout(orch.tensor(0))}, {kAdd, 5},
        {.targets = {static_cast<uint32_t>(orch.scalar(0))}});
  });
  Started first = held.start({}, token.config());
  int64_t x = 0, y = 0;
  CHECK_OK(pinned.run({{inout(word(x))}, {1}}));
  CHECK(first.wait(0).status == RONDO_PENDING);
  Started behind = pinned.start({{inout(word(y))}, {0}});
  token.trigger();
  CHECK_STATUS(first.wait(), RONDO_CANCELLED);
  CHECK_OK(behind.wait());
  CHECK(x + y == 10);
}

TEST_CASE("overlapping runs of one callable keep their own config, failure and order", "[pod]") {
  Family& all = family();
  Graph adding(all, all.setup(kOverlaps | GENERATE(0, RONDO_CALLABLE_STATIC_GRAPH)),
               add_on_a_child);
  Graph asking(all, all.setup(kOverlaps), [](Orch& orch) {
    orch.group({request({out(orch.tensor(0))}, {kIdentify}), request({}, {kDoNothing})});
  });
  Graph failing(all, all.setup(kOverlaps), [](Orch& orch) { ask(orch, {}, {kFail, 3, 4}); });
  std::array<int64_t, 3> sums{};
  std::array<ChildFacts, 12> facts{};
  std::list<Started> good, bad;
  for (uint64_t round = 0; round < facts.size(); ++round) {
    rondo_call_config config = rings();
    config.run_scalars = &round;
    config.run_scalar_count = 1;
    good.emplace_back(asking, Arguments({place_for(facts[round])}), config);
    good.emplace_back(adding, Arguments({inout(word(sums[round % 3]))}, {2}), rings());
    bad.emplace_back(failing, Arguments(), rings());
  }
  for (Started& run : good) CHECK_OK(run.wait());
  for (Started& run : bad) CHECK(run.wait().error.user_code == 3);
  CHECK(sums == std::array<int64_t, 3>{8, 8, 8});
  for (size_t round = 0; round < facts.size(); ++round)
    CHECK(facts[round].run_scalar == static_cast<int64_t>(round));
}

TEST_CASE("a kernel of the parent can run a callable that uses the children", "[pod]") {
  Family& all = family();
  Graph library(all, all.setup(kOverlaps), add_on_a_child);
  std::array<int64_t, 6> data{};
  CHECK_OK(all.run([&](Orch& orch) {
    for (int64_t& own : data) {
      orch.submit({inout(word(own))}, [&](Call call) {
        return library.run({{inout(tensor(call, 0))}, {4}}).status;
      });
    }
  }));
  CHECK(std::ranges::count(data, 4) == 6);
}

TEST_CASE("a child that dies fails only the run whose task it had") {
  Family host(1);
  const rondo_tensor resident = host.malloc_words(1, 1);
  int64_t x = 1;
  const rondo_tensor own = word(x);
  REQUIRE(rondo_copy(host, &resident, &own, nullptr) == RONDO_OK);
  Gate gate;
  Graph bystander(host, host.setup(kOverlaps), [&](Orch& orch) {
    ask(orch, {inout(resident)}, {kAdd, 6}, {.after = {orch.submit({}, gate.body())}});
  });
  Started waiting = bystander.start({{inout(resident)}});
  REQUIRE(eventually([&] { return gate.reached(); }));
  Graph fatal(host, host.setup(kOverlaps), [](Orch& orch) { ask(orch, {}, {kRaise, SIGKILL}); });
  CHECK_STATUS(fatal.run(), RONDO_CHILD_LOST);
  gate.open();
  CHECK_OK(waiting.wait());
  CHECK(rondo_copy(host, &own, &resident, nullptr) == RONDO_OK);
  CHECK(x == 7);
}

TEST_CASE("a lost child is replaced for other runs before the run that lost it has ended") {
  Family host(1);
  Gate before;
  Graph bystander(host, host.setup(kOverlaps), [&](Orch& orch) {
    ask(orch, {inout(orch.tensor(0))}, {kAdd, 6}, {.after = {orch.submit({}, before.body())}});
  });
  int64_t x = 1;
  Started waiting = bystander.start({{inout(word(x))}});
  REQUIRE(eventually([&] { return before.reached(); }));
  std::atomic<bool> is_lost = false, may_end = false;
  Graph fatal(host, host.setup(kOverlaps), [&](Orch& orch) {
    ask(orch, {inout(orch.tensor(0))}, {kRaise, SIGKILL});
    rondo_wait(orch, &orch.tensor(0), RONDO_IN);
    is_lost = true;
    while (!may_end) nap_ms(1);
  });
  int64_t y = 0;
  Started losing = fatal.start({{inout(word(y))}});
  CHECK(eventually(is_lost));
  before.open();
  CHECK(eventually([&] { return waiting.wait(0).status == RONDO_OK; }));
  may_end = true;
  CHECK_STATUS(losing.wait(), RONDO_CHILD_LOST);
  CHECK(x == 7);
}

TEST_CASE("a child takes the most urgent run's task, and each run's in turn among equals") {
  Family host(1);
  const int32_t priority = GENERATE(0, 1);
  Token token;
  const rondo_tensor has_begun = host.malloc_words(1);
  at(has_begun) = 0;
  Graph blocker(host, host.setup(kOverlaps),
                [&](Orch& orch) { ask(orch, {inout(has_begun)}, {kAwaitCancel}); });
  Started held = blocker.start({}, token.config());
  REQUIRE(eventually([&] { return load_shared(has_begun) != 0; }));

  std::array<std::array<ChildFacts, 3>, 2> facts{};
  std::atomic<int> submitted = 0;
  Graph graph(host, host.setup(kOverlaps), [&](Orch& orch) {
    for (ChildFacts& own : facts[orch.scalar(0)]) ask(orch, {place_for(own)}, {kIdentify});
    ++submitted;
  });
  rondo_call_config config = rings();
  config.priority = priority;
  Started plain = graph.start({{}, {0}}), urgent = graph.start({{}, {1}}, config);
  REQUIRE(eventually([&] { return submitted == 2; }));
  token.trigger();
  CHECK_OK(plain.wait());
  CHECK_OK(urgent.wait());
  if (priority != 0) {
    CHECK(facts[1][0].orchestrations < facts[0][0].orchestrations);
  } else {
    CHECK(std::max(facts[0][0].orchestrations, facts[1][0].orchestrations) <
          std::min(facts[0][1].orchestrations, facts[1][1].orchestrations));
  }
}
