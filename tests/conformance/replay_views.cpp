// A replay puts each view where the orchestration would, whatever it was made from.
#include "support/harness.h"
#include "support/random.h"

using namespace harness;

namespace {

constexpr GraphSetup kVerified{.flags = RONDO_CALLABLE_STATIC_GRAPH | RONDO_CALLABLE_VERIFY_GRAPH};

void set_to_one(Call call) { at(tensor(call, 0)) = 1; }
void increment(Call call) { ++at(tensor(call, 0)); }
void add_second(Call call) { at(tensor(call, 0)) += at(tensor(call, 1)); }
void blend(Call call) {
  at(tensor(call, 0)) = (3 * at(tensor(call, 0)) + at(tensor(call, 1))) % 100'003;
}
void increment_at_scalar(Call call) { ++*reinterpret_cast<int64_t*>(call->args.scalars[1]); }
void increment_before_scalar(Call call) { ++reinterpret_cast<int64_t*>(call->args.scalars[1])[-1]; }

// Orch::submit() passes a new copy of its body each time, so no two runs would make the same calls.
template <void (*Code)(Call)>
void submit(Orch& orch, const Uses& uses, int32_t priority = 0, uint64_t scalar = 0) {
  static const Body body = Code;
  const Arguments arguments(uses, {reinterpret_cast<uintptr_t>(&body), scalar});
  auto task = sized<rondo_task>();
  task.args = *arguments.get();
  task.priority = priority;
  rondo_submit(orch, &task, nullptr);
}

int64_t* words_of(const rondo_tensor& view) { return static_cast<int64_t*>(view.data); }

// A copy of the descriptor, for the one element at `index`, which may lie outside it.
rondo_tensor edited(rondo_tensor view, int64_t index) {
  view.data = words_of(view) + index;
  view.ndim = 1;
  view.shape[0] = view.strides[0] = 1;
  return view;
}

rondo_tensor part(rondo_tensor view, int64_t first, int64_t count) {
  view = edited(view, first);
  view.shape[0] = count;
  return view;
}

// Words of plain memory, or of a rondo_malloc block, that start as 0.
struct Memory {
  Memory(Chip& chip, bool is_block, int64_t count) : plain(count) {
    view = is_block ? chip.malloc_words(count) : words(plain.data(), count);
    std::fill_n(words_of(view), count, 0);
  }

  std::vector<int64_t> plain;
  rondo_tensor view;
};

}  // namespace

TEST_CASE("a captured view stays when the argument that lay on it moves, and the graph replays") {
  Chip chip;
  const Memory memory(chip, GENERATE(false, true), 64);
  const bool is_rebuilt = GENERATE(false, true);
  Graph graph(chip, kStatic, [&](Orch& orch) {
    submit<increment>(orch, {inout(element(orch.tensor(0), 1))});
    submit<increment>(orch,
                      {inout(is_rebuilt ? word(at(memory.view, 1)) : element(memory.view, 1))});
  });
  for (int64_t run = 0; run < 4; ++run) {
    const Outcome outcome = graph.run({{inout(part(memory.view, 8 * run, 2))}});
    CHECK_OK(outcome);
    CHECK(outcome.stats.replayed == (run < 2 ? 0U : 1U));
    CHECK(at(memory.view, 1) == run + 2);
    if (run > 0) CHECK(at(memory.view, 8 * run + 1) == 1);
  }
}

TEST_CASE("a ghost cell moves with the argument that it was made from") {
  Chip chip;
  const Memory memory(chip, GENERATE(false, true), 64);
  const bool is_rebuilt = GENERATE(false, true);
  const int64_t ghost = GENERATE(-2, -1, 1, 4, 20);  // At 1 it lies in a gap of the argument.
  Graph graph(chip, kStatic, [&](Orch& orch) {
    const rondo_tensor& inner = orch.tensor(0);
    submit<increment>(
        orch, {inout(is_rebuilt ? word(words_of(inner)[ghost]) : edited(inner, ghost)), in(inner)});
  });
  std::vector<int64_t> expected(64);
  for (int64_t run = 0; run < 4; ++run) {
    rondo_tensor inner = part(memory.view, 12 * run + 2, 2);
    inner.strides[0] = 3;
    const Outcome outcome = graph.run({{inout(inner)}});
    CHECK_OK(outcome);
    CHECK(outcome.stats.replayed == (run < 2 ? 0U : 1U));
    ++expected[12 * run + 2 + ghost];
    CHECK(std::equal(expected.begin(), expected.end(), words_of(memory.view)));
  }
}

TEST_CASE("a view built from an argument's pointer follows it, however far away it lies") {
  Chip chip;
  const Memory memory(chip, GENERATE(false, true), 4096);
  const int64_t distance = GENERATE(-1000, 3000);
  const int64_t length = GENERATE(0, 2);
  const bool is_sliced = GENERATE(false, true);  // From a captured view of the whole.
  int64_t captured = 0, others[4] = {};
  Graph graph(chip, kStatic, [&](Orch& orch) {
    const int64_t index = words_of(orch.tensor(1)) + distance - words_of(memory.view);
    submit<increment>(
        orch, {inout(is_sliced ? element(memory.view, index) : word(at(memory.view, index))),
               in(orch.tensor(0)), in(orch.tensor(1))});
    submit<increment>(orch, {inout(word(captured))});
  });
  std::vector<int64_t> expected(4096);
  // Each argument's first move is recorded.
  const struct {
    int64_t other, first;
    uint32_t replayed;
  } runs[] = {{0, 1000, 0}, {0, 1000, 1}, {1, 1000, 0}, {2, 1000, 1},
              {2, 1010, 0}, {3, 1020, 1}, {0, 1005, 1}};
  for (const auto& run : runs) {
    const Outcome outcome =
        graph.run({{in(word(others[run.other])), in(part(memory.view, run.first, length))}});
    CHECK_OK(outcome);
    ++expected[run.first + distance];
    REQUIRE(std::equal(expected.begin(), expected.end(), words_of(memory.view)));
    CHECK(outcome.stats.replayed == run.replayed);
  }
  CHECK(captured == 7);
}

TEST_CASE("a captured view is noticed in a loop that has long used the argument in its place") {
  const Chip chip({.flags = RONDO_WORKER_NO_INLINE});
  int64_t x[3][4] = {};
  Graph graph(chip, kStatic, [&](Orch& orch) {
    for (int i = 0; i < 4000; ++i) {
      submit<increment>(orch, {inout(i == 3001 ? word(x[0][1]) : element(orch.tensor(0), i % 4))});
    }
  });
  for (auto& row : x) CHECK_OK(graph.run({{inout(words(row, 4))}}));
  CHECK(graph.orchestration_count() == 2);
  CHECK((x[0][1] == 1002 && x[1][1] == 999 && x[2][1] == 999 && x[2][2] == 1000));
}

TEST_CASE("a halo that would leave its block is refused in a replay too") {
  Chip chip;
  const rondo_tensor block = chip.malloc_words(64);
  Graph graph(chip, kStatic, [](Orch& orch) { orch.submit({in(part(orch.tensor(0), 0, 6))}); });
  for (const int first : {0, 8}) CHECK_OK(graph.run({{in(part(block, first, 4))}}));
  CHECK(graph.run({{in(part(block, 58, 4))}}).stats.replayed == 1);
  const Outcome outside = graph.run({{in(part(block, 60, 4))}});
  CHECK_STATUS(outside, RONDO_INVALID_ARGUMENT);
  CHECK_THAT(outside.message(), contains("reaches out of"));
}

TEST_CASE("a graph whose views are all rebuilt from pointers comes to replay anywhere") {
  const Chip chip;
  int64_t x[8] = {1, 2, 3, 4, 5, 6, 7, 8}, y[8] = {};
  Graph graph(chip, kStatic, [](Orch& orch) {
    submit<add_second>(orch, {inout(word(at(orch.tensor(1)))), in(word(at(orch.tensor(0))))});
  });
  const auto run = [&](int from, int to) {
    const int64_t before = y[to];
    const Outcome outcome = graph.run({{in(word(x[from])), inout(word(y[to]))}});
    CHECK_OK(outcome);
    CHECK(y[to] == before + x[from]);
    return outcome.stats.replayed;
  };
  CHECK(run(0, 0) == 0);
  CHECK(run(0, 0) == 1);
  CHECK(run(1, 1) == 0);
  CHECK(run(2, 2) == 1);
  run(3, 5);
  CHECK(run(7, 4) == 1);
  CHECK(run(2, 6) == 1);
}

TEST_CASE("a heap view that is an inner worker's argument is told from a captured one") {
  Chip outer, inner;
  rondo_tensor captured{};
  Graph graph(inner, kStatic, [&](Orch& orch) {
    submit<increment>(orch, {inout(orch.tensor(0))});
    submit<increment>(orch, {inout(captured)});
  });
  CHECK_OK(outer.run([&](Orch& orch) {
    const rondo_tensor block = orch.alloc_words(3);
    std::fill_n(words_of(block), 3, 0);
    captured = element(block, 0);
    for (int run = 0; run < 3; ++run) CHECK_OK(graph.run({{inout(element(block, run))}}));
    CHECK((at(block, 0) == 4 && at(block, 1) == 1 && at(block, 2) == 1));
  }));
  CHECK(graph.orchestration_count() == 2);
}

TEST_CASE("an argument's address in a scalar is not replayed for another address") {
  const Chip chip;
  int64_t x[3] = {};
  const bool passes_end = GENERATE(false, true);
  Graph graph(chip, kStatic, [&](Orch& orch) {
    const auto address = reinterpret_cast<uintptr_t>(orch.tensor(0).data);
    if (passes_end) {
      submit<increment_before_scalar>(orch, {inout(orch.tensor(0))}, 0, address + sizeof(int64_t));
    } else {
      submit<increment_at_scalar>(orch, {inout(orch.tensor(0))}, 0, address);
    }
  });
  for (const int index : {0, 1, 2, 1}) CHECK_OK(graph.run({{inout(word(x[index]))}}));
  CHECK((x[0] == 1 && x[1] == 2 && x[2] == 1));
  CHECK(graph.orchestration_count() == 3);
}

TEST_CASE("a view made from run_data follows it") {
  const Chip chip;
  int64_t x[4] = {};
  rondo_call_config config = rings();
  SECTION("where run_data points, and the graph comes to replay") {
    Graph graph(chip, kStatic, [](Orch& orch) {
      submit<increment>(orch, {inout(word(*static_cast<int64_t*>(rondo_orch_run_data(orch))))});
    });
    for (const int index : {0, 0, 1, 2, 3}) {
      config.run_data = &x[index];
      CHECK_OK(graph.run({}, config));
    }
    CHECK(graph.orchestration_count() == 2);
  }
  SECTION("through a pointer that is stored there, and changes") {
    Graph graph(chip, kStatic, [](Orch& orch) {
      submit<increment>(orch, {inout(word(**static_cast<int64_t**>(rondo_orch_run_data(orch))))});
    });
    std::vector<int64_t*> target(1);
    config.run_data = target.data();
    for (const int index : {0, 0, 1, 2, 3}) {
      target[0] = &x[index];
      CHECK(graph.run({}, config).stats.replay_miss == RONDO_MISS_RUN_DATA);
    }
  }
  CHECK((x[0] == 2 && x[1] == 1 && x[2] == 1 && x[3] == 1));
}

TEST_CASE("a graph that reads run_data and makes nothing of it replays") {
  const Chip chip;
  const bool is_private = GENERATE(false, true);
  int64_t x = 0, captured = 0;
  int contexts[4] = {};
  const uint32_t flag = is_private ? uint32_t{RONDO_CALLABLE_PRIVATE_RUN_DATA} : 0;
  Graph graph(chip, {.flags = RONDO_CALLABLE_STATIC_GRAPH | flag}, [&](Orch& orch) {
    rondo_orch_run_data(orch);
    submit<increment>(orch, {inout(orch.tensor(0))});
    if (is_private) submit<increment>(orch, {inout(word(captured))});
  });
  rondo_call_config config = rings();
  for (int& context : contexts) {
    config.run_data = &context;
    CHECK_OK(graph.run({{inout(word(x))}}, config));
  }
  CHECK((x == 4 && captured == (is_private ? 4 : 0)));
  CHECK(graph.orchestration_count() == (is_private ? 1 : 2));
}

TEST_CASE("random views of moving arguments replay as they stream") {
  constexpr int64_t kWords = 48, kLength = 4, kFar = 16;
  for (uint64_t seed = 1; seed <= 150; ++seed) {
    INFO("seed " << seed);
    uint64_t state = seed << 20;
    const auto below = [&](int64_t bound) { return static_cast<int64_t>(mix(++state) % bound); };
    struct Recipe {
      int64_t kind, argument, offset, address;
    };
    std::vector<Recipe> recipes(2 * (1 + below(4)));
    for (Recipe& recipe : recipes)
      recipe = {below(3), below(2), below(seed % 3 == 0 ? kFar : kLength + 2) - 1, below(kWords)};

    Chip chip(kQueuedCore);
    const Memory replayed(chip, seed % 2 == 0, kWords), streamed(chip, false, kWords);
    const auto script = [&](const Memory& memory) {
      std::iota(words_of(memory.view), words_of(memory.view) + kWords, 1);
      return [&](Orch& orch) {
        const auto view = [&](const Recipe& recipe) {
          const rondo_tensor& argument = orch.tensor(static_cast<int>(recipe.argument));
          if (recipe.kind == 0) return edited(argument, recipe.offset);
          if (recipe.kind == 1) return word(words_of(argument)[recipe.offset]);
          return element(memory.view, recipe.address);
        };
        // Later tasks go first wherever an edge is missing.
        for (size_t index = 0; index < recipes.size(); index += 2) {
          submit<blend>(orch, {inout(view(recipes[index])), in(view(recipes[index + 1]))},
                        static_cast<int32_t>(index));
        }
      };
    };
    Graph with_replay(chip, kStatic, script(replayed)), without(chip, {}, script(streamed));
    int64_t firsts[2] = {1, 1 + below(8)};
    for (int run = 0; run < 12; ++run) {
      const int64_t shift = below(9);
      for (int64_t& first : firsts) {
        const int64_t how = below(3);
        if (how != 0) first = 1 + (how == 1 ? first + shift : below(kWords)) % (kWords - kFar);
      }
      const auto arguments = [&](const Memory& memory) {
        return Arguments({inout(part(memory.view, firsts[0], kLength)),
                          inout(part(memory.view, firsts[1], kLength))});
      };
      CHECK_OK(with_replay.run(arguments(replayed)));
      CHECK_OK(without.run(arguments(streamed)));
      REQUIRE(std::equal(streamed.plain.begin(), streamed.plain.end(), words_of(replayed.view)));
    }
  }
}

TEST_CASE("verification finds the orchestration's own stores") {
  const Chip chip;
  std::vector<int64_t> captured(4), argument(8);
  std::function<void(const rondo_tensor&)> store = [](const rondo_tensor&) {};
  Graph graph(chip, kVerified, [&](Orch& orch) {
    orch.scope([&] {
      const rondo_tensor block = orch.alloc_words(2);
      submit<set_to_one>(orch, {out(element(block, 0))});
      store(block);
      submit<add_second>(orch, {inout(element(orch.tensor(0), 0)), in(element(block, 0))});
      submit<increment>(orch, {inout(words(captured.data(), 4))});
    });
  });
  const Arguments arguments({inout(strided(argument.data(), RONDO_I64, {4}, {2}))});
  CHECK_OK(graph.run(arguments));
  store = [&](const rondo_tensor&) { ++argument[1]; };  // In a gap, which is no part of the run.
  const Outcome kept = graph.run(arguments);
  CHECK_OK(kept);
  CHECK((kept.stats.replay_miss == RONDO_MISS_VERIFYING && kept.stats.task_count == 3));
  CHECK((argument[0] == 2 && captured[0] == 2));

  std::string where;
  SECTION("in an argument") {
    const int index = GENERATE(0, 6);
    store = [&, index](const rondo_tensor&) { argument[index] = -1; };
    where = "tensors[0]";
  }
  SECTION("in captured memory") {
    store = [&](const rondo_tensor&) { captured[3] = 1; };
    where = "memory that its tasks use";
  }
  SECTION("in a block, after its first task") {
    store = [](const rondo_tensor& block) { at(block, 1) = 0; };
    where = "rondo_alloc";
  }
  const Outcome broken = graph.run(arguments);
  CHECK_STATUS(broken, RONDO_ORCHESTRATION_FAILED);
  CHECK_THAT(broken.message(), contains("itself stores") && contains(where));
}

TEST_CASE("verification finds calls that depend on more than scalars and geometry") {
  const Chip chip;
  alignas(16) int64_t x[8] = {1};
  int64_t step = 0, distance = 3, tables[2] = {};
  rondo_call_config config = rings();
  config.run_data = &step;
  std::function<void(Orch&)> script;
  SECTION("the contents of an argument") {
    script = [](Orch& orch) {
      submit<increment>(orch, {inout(orch.tensor(0))}, at(orch.tensor(0)) == 0 ? 0 : 1);
    };
  }
  SECTION("the alignment of an argument") {
    script = [](Orch& orch) {
      const auto is_odd = reinterpret_cast<uintptr_t>(orch.tensor(0).data) % 16 != 0;
      submit<increment>(orch, {inout(element(orch.tensor(0), is_odd ? 1 : 0))});
    };
  }
  SECTION("an address in a scalar that lies outside its argument") {
    script = [](Orch& orch) {
      submit<increment>(orch, {inout(orch.tensor(0))}, 0,
                        reinterpret_cast<uintptr_t>(orch.tensor(0).data) + 4096);
    };
  }
  SECTION("a captured pointer that changes") {
    script = [&](Orch& orch) { submit<increment>(orch, {inout(word(tables[step]))}); };
    distance = 0;
  }
  SECTION("what run_data points to") {
    script = [](Orch& orch) {
      submit<increment>(orch, {inout(orch.tensor(0))}, 0,
                        *static_cast<uint64_t*>(rondo_orch_run_data(orch)));
    };
  }
  SECTION("an argument's descriptor that is pointed at memory on which it happens to lie") {
    script = [&](Orch& orch) {
      rondo_tensor fixed = orch.tensor(0);
      fixed.data = x;
      submit<increment>(orch, {inout(fixed)});
    };
  }
  Graph graph(chip, kVerified, script);
  CHECK_OK(graph.run({{inout(words(x, 2))}}, config));
  step = 1;
  const Outcome outcome = graph.run({{inout(words(x + distance, 2))}}, config);
  CHECK_STATUS(outcome, RONDO_ORCHESTRATION_FAILED);
  CHECK_THAT(outcome.message(), contains("not static: task 1"));
}

TEST_CASE("verification refuses a wait that the recording lacks") {
  const Chip chip;
  int64_t x = 0;
  bool waits = false;
  Graph graph(chip, kVerified, [&](Orch& orch) {
    submit<increment>(orch, {inout(word(x))});
    if (waits) CHECK(orch.wait(in(word(x))) == RONDO_ORCHESTRATION_FAILED);
  });
  CHECK_OK(graph.run());
  waits = true;
  CHECK_THAT(graph.run().message(), contains("follows a wait"));
}

TEST_CASE("a cancel that comes while a recording is compiled ends that, and not the run") {
  struct Hooks {
    Token token;
    bool is_armed = false;
  } hooks;
  const rondo_allocator allocator{
      .allocate =
          [](void* context, size_t bytes, size_t alignment) {
            if (static_cast<Hooks*>(context)->is_armed)
              static_cast<Hooks*>(context)->token.trigger();
            return allocate_aligned(bytes, alignment);
          },
      .deallocate = [](void*, void* memory, size_t) { free_aligned(memory); },
      .context = &hooks};
  const Chip chip({.cores = 1, .flags = RONDO_WORKER_NO_INLINE, .allocator = &allocator});
  // The first allocation after the only task is the recording's.
  Graph graph(chip, kStatic, [&](Orch& orch) { orch.submit({}, [&] { hooks.is_armed = true; }); });
  const Outcome outcome = graph.run({}, hooks.token.config());
  CHECK_OK(outcome);
  CHECK(outcome.stats.recorded == 0);
  CHECK(graph.run().stats.recorded == 1);
}
