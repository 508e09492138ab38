// Commuting and reducing arguments of children's tasks, and nested tasks among them.
#include "hierarchy/family.h"
#include "support/nest.h"

using namespace harness;

TEST_CASE("children commute and reduce on ordinary, shared and resident memory", "[pod]") {
  const uint32_t access = GENERATE(as<uint32_t>{}, RONDO_COMMUTE, RONDO_INTO_SUM);
  const uint32_t scope_flags = GENERATE(0, RONDO_SCOPE_MANUAL);
  const int space = GENERATE(-1, 0, 2);
  constexpr int64_t kLength = 6;
  std::vector<int64_t> numbers(kLength);
  const rondo_tensor ordinary = words(numbers.data(), kLength);
  const rondo_tensor all = space < 0 ? ordinary : family().malloc_words(kLength, space);
  if (space >= 0) REQUIRE(rondo_copy(family(), &all, &ordinary, nullptr) == RONDO_OK);

  Graph graph(family(), family().setup(RONDO_CALLABLE_STATIC_GRAPH), [&](Orch& orch) {
    orch.scope(
        [&] {
          for (int64_t task = 0; task < 20; ++task) {
            rondo_tensor pair;
            rondo_tensor_slice(&pair, &orch.tensor(0), 0, task % 4, task % 4 + 3, 2);
            ask(orch, {{pair, access}}, {kAdd, static_cast<uint64_t>(task)});
          }
        },
        scope_flags);
  });
  CHECK_OK(graph.run({{inout(all)}}));
  const Outcome again = graph.run({{inout(all)}});
  CHECK_OK(again);
  CHECK(again.stats.replayed == 1);
  if (space >= 0) REQUIRE(rondo_copy(family(), &ordinary, &all, nullptr) == RONDO_OK);
  CHECK(numbers == std::vector<int64_t>{80, 90, 180, 200, 100, 110});
}

TEST_CASE("each member of a group of children has a private view", "[pod]") {
  int64_t product = 2;
  CHECK_OK(family().run([&](Orch& orch) {
    const Use use{word(product), RONDO_INTO_PRODUCT};
    orch.group({request({use}, {kAdd, 2}), request({use}, {kAdd, 4}), request({use}, {kAdd, 6})});
  }));
  CHECK(product == 2 * 3 * 5 * 7);
}

TEST_CASE("a plain kernel's own tasks come between those of children", "[pod]") {
  Nest nest;
  int64_t x = 1;
  CHECK_OK(family().run([&](Orch& orch) {
    ask(orch, {inout(word(x))}, {kAdd, 2});
    orch.submit({inout(word(x))}, [&](Call call) {
      Orch own = nest.orch(call);
      for (int task = 0; task < 3; ++task) own.submit({inout(word(x))}, [&] { x *= 2; });
    });
    ask(orch, {inout(word(x))}, {kAdd, 5});
  }));
  CHECK(x == 29);
}
