// Many waiting tasks, and many child callables.
#include "hierarchy/family.h"
#include "support/random.h"

using namespace harness;

TEST_CASE("a backlog starts by priority and then in order, whatever its targets") {
  constexpr int kTasks = 300;
  Family host(3);
  const rondo_tensor gate = host.malloc_words(1);
  at(gate) = -1;
  const Token token;
  Random random(5);
  std::vector<ChildFacts> facts(kTasks);
  std::vector<int> priorities, usable;
  host.run(token.config(), [&](Orch& orch) {
    // Children 1 and 2 stay busy throughout, and child 0 until all tasks wait.
    for (const uint32_t child : {1, 2}) ask(orch, {}, {kAwaitCancel}, {.targets = {child}});
    ask(orch, {no_dep(gate)}, {kMeet}, {.targets = {0}});
    const std::vector<uint32_t> choices[] = {{}, {0}, {0, 2}, {1, 0, 1}, {1}, {1, 2}};
    for (int task = 0; task < kTasks; ++task) {
      const int choice = random.between(0, 5);
      if (choice < 4) usable.push_back(task);
      priorities.push_back(random.between(-20, 20));
      ask(orch, {place_for(facts[task])}, {kIdentify},
          {.priority = priorities.back(), .targets = choices[choice]});
    }
    __atomic_add_fetch(&at(gate), 1, __ATOMIC_SEQ_CST);
    for (const int task : usable) orch.wait(in(place_for(facts[task]).view));
    token.trigger();
  });
  std::ranges::stable_sort(usable, std::greater(), [&](int task) { return priorities[task]; });
  for (size_t place = 1; place < usable.size(); ++place)
    REQUIRE(facts[usable[place]].orchestrations == facts[usable[place - 1]].orchestrations + 1);
}

TEST_CASE("child callables come and go in any order, and those that stay keep their recordings") {
  rondo_callable_desc child = family().child;
  child.flags = RONDO_CALLABLE_STATIC_GRAPH;
  ChildFacts facts{};
  const Script identify = [&](Orch& orch) {
    ask(orch, {place_for(facts)}, {kIdentify}, {.targets = {uint32_t(orch.scalar(0))}});
  };
  // A callable that a child had wrongly let go of would crash it, or be recorded anew.
  std::vector<std::unique_ptr<Graph>> graphs(12);
  Random random(6);
  for (int step = 0; step < 150; ++step) {
    std::unique_ptr<Graph>& graph = graphs[random.between(0, 11)];
    if (random.percent(30)) graph.reset();
    if (graph == nullptr)
      graph = std::make_unique<Graph>(family(), GraphSetup{.child = &child}, identify);
    const auto target = static_cast<uint64_t>(random.between(0, 1));
    CHECK_OK(graph->run({{}, {target}}));
    const int64_t before = facts.orchestrations;
    CHECK_OK(graph->run({{}, {target}}));
    REQUIRE(facts.orchestrations == before);
  }
}
