// What hosts and pods have in common.
#include <unistd.h>

#include <cfenv>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "hierarchy/family.h"
#include "support/program_checks.h"
#include "support/sanitized.h"

using namespace harness;

TEST_CASE("random programs over children equal their serial runs", "[pod]") {
  for (uint64_t index = 0; index < (kSanitized || is_pod() ? 6 : 16); ++index) {
    const uint64_t seed = mix(first_seed()) + index;
    CAPTURE(first_seed(), index);
    Random random(seed);
    const Program program = generate_program(seed, {.step_count = random.one_of({10, 60, 150}),
                                                    .buffer_bytes = random.one_of({64, 256, 2048}),
                                                    .cores = 2,
                                                    .cubes = 1,
                                                    .repeat_percent = random.one_of({20, 60, 95}),
                                                    .gang_permille = 10,
                                                    .waits = random.percent(25),
                                                    .access_percent = random.one_of({0, 15, 50})});
    const rondo_call_config config = random_rings(random, program);
    ProgramRunner streamed(program, family(), family().setup());
    expect_serial(streamed, aliased(random, program.buffer_bytes), config, "streamed");
    check_static(family(), program, random, config, family().setup(RONDO_CALLABLE_STATIC_GRAPH));
  }
}

TEST_CASE("only a staged view's own bytes are copied back", "[pod]") {
  int64_t x[6] = {};
  const Outcome outcome = family().run([&](Orch& orch) {
    ask(orch, {inout(strided(x, RONDO_I64, {3}, {2}))}, {kAdd, 1});
    ask(orch, {inout(strided(x + 5, RONDO_I64, {3}, {-2}))}, {kAdd, 2});
    ask(orch, {inout(strided(x, RONDO_I64, {4}, {0}))}, {kAdd, 10});
  });
  CHECK_OK(outcome);
  CHECK(std::vector(x, x + 6) == std::vector<int64_t>{41, 2, 1, 2, 1, 2});
}

TEST_CASE("staged arguments that overlap still do so in the child", "[pod]") {
  int64_t x[2] = {};
  int64_t seen = 0;
  CHECK_OK(family().run([&](Orch& orch) {
    ask(orch, {out(word(x[0])), in(words(x, 2)), out(word(seen))}, {kWriteThenRead, 7});
  }));
  CHECK(seen == 7);
}

TEST_CASE("resident tensors pin their tasks, and move only by rondo_copy", "[pod]") {
  const uint32_t space = GENERATE(1, 3);
  const rondo_tensor facts = family().malloc_words(sizeof(ChildFacts) / 8, space);
  const rondo_tensor here = family().malloc_words(4, space);
  const rondo_tensor there = family().malloc_words(8, 2);
  int64_t x[4] = {1, 2, 3, 4};
  const rondo_tensor plain = words(x, 4);
  REQUIRE(rondo_copy(family(), &here, &plain, nullptr) == RONDO_OK);
  CHECK_OK(family().run([&](Orch& orch) {
    ask(orch, {inout(here)}, {kAdd, 10});
    ask(orch, {out(facts)}, {kIdentify});
  }));
  rondo_tensor even, low, high;
  rondo_tensor_slice(&even, &there, 0, 0, 8, 2);
  rondo_tensor_slice(&low, &even, 0, 0, 3, 1);
  rondo_tensor_slice(&high, &even, 0, 1, 4, 1);
  const rondo_tensor reversed = strided(x + 3, RONDO_I64, {4}, {-1});
  REQUIRE(rondo_copy(family(), &even, &here, nullptr) == RONDO_OK);
  REQUIRE(rondo_copy(family(), &high, &low, nullptr) == RONDO_OK);
  REQUIRE(rondo_copy(family(), &reversed, &even, nullptr) == RONDO_OK);
  CHECK(std::vector(x, x + 4) == std::vector<int64_t>{13, 12, 11, 11});

  ChildFacts seen{};
  const rondo_tensor seen_view = place_for(seen).view;
  REQUIRE(rondo_copy(family(), &seen_view, &facts, nullptr) == RONDO_OK);
  CHECK(seen.pid == family().facts_of(space - 1).pid);
  for (const rondo_tensor* block : {&facts, &here, &there})
    CHECK(rondo_free(family(), block, nullptr) == RONDO_OK);
  CHECK_STATUS(family().run([&](Orch& orch) { ask(orch, {in(here)}, {kDoNothing}); }),
               RONDO_STALE_TENSOR);
}

TEST_CASE("a recording is not replayed on a tensor of another space", "[pod]") {
  Graph graph(family(), family().setup(RONDO_CALLABLE_STATIC_GRAPH),
              [](Orch& orch) { ask(orch, {out(orch.tensor(0))}, {kIdentify}); });
  for (const uint32_t space : {1, 2, 2}) {
    ChildFacts seen{};
    const rondo_tensor seen_view = place_for(seen).view;
    const rondo_tensor facts = family().malloc_words(seen_view.shape[0], space);
    CHECK_OK(graph.run({{out(facts)}}));
    REQUIRE(rondo_copy(family(), &seen_view, &facts, nullptr) == RONDO_OK);
    CHECK(seen.pid == family().facts_of(space - 1).pid);
  }
  CHECK(graph.orchestration_count() == 2);
}

TEST_CASE("a group's members get children, ranks and recordings of their own", "[pod]") {
  rondo_callable_desc child = family().child;
  child.flags = RONDO_CALLABLE_STATIC_GRAPH;
  ChildFacts facts[3] = {};
  Graph graph(family(), {.child = &child}, [&](Orch& orch) {
    const auto last = static_cast<uint32_t>(orch.scalar(0));
    orch.group({request({place_for(facts[0])}, {kIdentify}, {.targets = {0, 1, 2}}),
                request({place_for(facts[1])}, {kIdentify}, {.targets = {0, 1}}),
                request({place_for(facts[2])}, {kIdentify}, {.targets = {last}})});
  });
  for (const uint64_t last : {0, 1, 2, 0}) {
    CHECK_OK(graph.run({{}, {last}}));
    CHECK(std::set{facts[0].pid, facts[1].pid, facts[2].pid}.size() == 3);
    CHECK(facts[2].pid == family().facts_of(last).pid);
    for (int rank = 0; rank < 3; ++rank)
      CHECK((facts[rank].rank == rank && facts[rank].member_count == 3));
  }
}

TEST_CASE("a child's task has its own config, or else the run's scalars, also in a replay",
          "[pod]") {
  ChildFacts inherited{}, own{};
  Graph graph(family(), family().setup(RONDO_CALLABLE_STATIC_GRAPH), [&](Orch& orch) {
    const uint64_t scalar = 99;
    rondo_call_config config = rings({.window = 4});
    config.run_scalars = &scalar;
    config.run_scalar_count = 1;
    ask(orch, {place_for(inherited)}, {kIdentify});
    ask(orch, {place_for(own)}, {kIdentify}, {.config = &config});
  });
  for (const uint64_t position : {5, 6}) {
    rondo_call_config config = rings();
    config.run_scalars = &position;
    config.run_scalar_count = 1;
    own = {};
    CHECK_OK(graph.run({}, config));
    CHECK((inherited.run_scalar == int64_t(position) && own.run_scalar == 99));
  }
  CHECK(graph.orchestration_count() == 1);
}

TEST_CASE("children and collectives round as the caller of each run does", "[pod]") {
  const bool is_started = GENERATE(false, true);
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TONEAREST}) {
    int64_t third = 0;
    double x[] = {1, 0x1p-80};
    const rondo_tensor parts[] = {strided(x, RONDO_F64, {}, {}), strided(x + 1, RONDO_F64, {}, {})};
    const rondo_collective sum{.struct_size = sizeof sum,
                               .kind = RONDO_ALL_REDUCE,
                               .inputs = parts,
                               .outputs = parts,
                               .member_count = 2};
    Graph graph(family(), family().setup(), [&](Orch& orch) {
      ask(orch, {out(word(third))}, {kDivide, 3}, {.targets = {1}});
      rondo_submit_collective(orch, &sum);
    });
    std::fesetround(mode);
    const Outcome outcome = is_started ? graph.start().wait() : graph.run();
    std::fesetround(FE_TONEAREST);
    CHECK_OK(outcome);
    CHECK(third == (mode == FE_UPWARD ? 0x3FD5'5555'5555'5556 : 0x3FD5'5555'5555'5555));
    CHECK((x[0] == x[1] && (x[0] > 1) == (mode == FE_UPWARD)));
  }
}

TEST_CASE("a child's failure is the run's, with its text whole, and no dependant runs", "[pod]") {
  const uint64_t length = GENERATE(10, 440);
  int64_t x = 0;
  const Outcome outcome = family().run([&](Orch& orch) {
    ask(orch, {}, {kAwaitCancel}, {.targets = {1}});
    ask(orch, {inout(word(x))}, {kFail, 42, length}, {.targets = {3}});
    for (int more = 0; more < 50; ++more) ask(orch, {inout(word(x))}, {kAdd, 1});
    orch.submit({out(word(x))}, [&] { x = -1; });
  });
  CHECK_STATUS(outcome, RONDO_KERNEL_FAILED);
  CHECK((outcome.error.user_code == 42 && outcome.error.task == 2 && x == 0));
  CHECK_THAT(outcome.message(), contains(std::string(length - 1, 'x') + "$"));
  if (length == 10) CHECK_THAT(outcome.message(), contains(is_pod() ? "on rank 3" : "on child 3"));
  CHECK(family().facts_of(3).pid > 0);
}

TEST_CASE("cancellation and timeouts reach the children, and kill one that ignores them", "[pod]") {
  const auto run = [](const rondo_call_config& config, const TaskOptions& options) {
    return family().run(config, [&](Orch& orch) { ask(orch, {}, {kAwaitCancel}, options); });
  };
  rondo_call_config hurried = rings();
  hurried.timeout_ms = 100;
  CHECK_STATUS(run(hurried, {.targets = {2}}), RONDO_TIMED_OUT);
  CHECK_STATUS(run(rings(), {.targets = {2}, .config = &hurried}), RONDO_TIMED_OUT);

  const Token token;
  Graph graph(family(), family().setup(), [&](Orch& orch) {
    ask(orch, {}, {kAwaitCancel}, {.targets = {2}});
    token.trigger();
  });
  CHECK_STATUS(graph.start({}, token.config()).wait(), RONDO_CANCELLED);

  // On a busy machine the time may be up before the kernel starts, and then nothing hangs.
  const rondo_tensor hung_pid = family().malloc_words(1, is_pod() ? 3 : 0);  // Outlives the kill.
  for (const bool is_the_tasks_own : {false, true}) {
    int64_t hung = 0;
    const rondo_tensor here = word(hung);
    REQUIRE(rondo_copy(family(), &hung_pid, &here, nullptr) == RONDO_OK);
    for (hurried.timeout_ms = 200; hung == 0 && hurried.timeout_ms < 30'000;
         hurried.timeout_ms *= 2) {
      const Script hang = [&](Orch& orch) {
        ask(orch, {inout(hung_pid)}, {kHang},
            {.targets = {2}, .config = is_the_tasks_own ? &hurried : nullptr});
      };
      CHECK_STATUS(family().run(is_the_tasks_own ? rings() : hurried, hang), RONDO_TIMED_OUT);
      REQUIRE(rondo_copy(family(), &here, &hung_pid, nullptr) == RONDO_OK);
    }
    CHECK(hung != 0);
    CHECK(family().facts_of(2).pid != hung);
  }
}

TEST_CASE("a task that no child could take is refused at submit", "[pod]") {
  const rondo_tensor first = family().malloc_words(2, 1);
  const rondo_tensor second = family().malloc_words(2, 2);
  const auto expect = [](const char* cause, const Script& script) {
    const Outcome outcome = family().run(script);
    CHECK_STATUS(outcome, RONDO_INVALID_ARGUMENT);
    CHECK_THAT(outcome.message(), contains(cause));
  };
  const Member idle = request({}, {kDoNothing});
  expect("child count of 5", [](Orch& orch) { ask(orch, {}, {kDoNothing}, {.targets = {5}}); });
  expect("no child has both", [&](Orch& orch) {
    ask(orch, {in(first), in(second)}, {kDoNothing});
  });
  expect("not among its targets",
         [&](Orch& orch) { ask(orch, {in(first)}, {kDoNothing}, {.targets = {1}}); });
  expect("submit a group", [](Orch& orch) { ask(orch, {}, {kDoNothing}, {.blocks = 2}); });
  expect("own threads", [&](Orch& orch) { orch.submit({in(first)}); });
  expect("own threads", [&](Orch& orch) { orch.submit({}, {}, {.targets = {0}}); });
  expect("5 children", [&](Orch& orch) { orch.group(std::vector(6, idle)); });
  expect("all child callables", [&](Orch& orch) { orch.group({idle, {}}); });
  expect("SAME_CUBE", [&](Orch& orch) { orch.group({idle}, RONDO_GROUP_SAME_CUBE); });
  expect("a child of its own", [&](Orch& orch) {
    orch.group({request({in(first)}, {kDoNothing}), request({}, {kDoNothing}, {.targets = {0}})});
  });
  rondo_tensor beyond = first, elsewhere = first, nowhere = first;
  beyond.shape[0] = 1000;
  elsewhere.space = 2;
  nowhere.space = 6;
  for (const rondo_tensor& view : {beyond, elsewhere})
    expect("not within a block", [&](Orch& orch) { ask(orch, {in(view)}, {kDoNothing}); });
  expect("space 6 does not exist", [&](Orch& orch) { ask(orch, {in(nowhere)}, {kDoNothing}); });

  const rondo_call_config odd = rings({.window = 48});
  expect("ring_task_window[0] = 48", [&](Orch& orch) { ask(orch, {}, {0}, {.config = &odd}); });
  rondo_call_config streamed = rings();
  streamed.stream = &streamed;
  expect("stream is set", [&](Orch& orch) { ask(orch, {}, {0}, {.config = &streamed}); });
  CHECK_THAT(family().run(streamed, [](Orch&) {}).message(), contains("stream is set"));
  const Token token;
  const rondo_call_config foreign = token.config();
  expect("run's token", [&](Orch& orch) { ask(orch, {}, {0}, {.config = &foreign}); });
}

TEST_CASE("a child that cannot be loaded is refused at bind, and released once", "[pod]") {
  int releases = 0;
  const auto refusal = [&](rondo_callable_desc child) {
    child.user_data = &releases;
    child.release = [](void* count) { ++*static_cast<int*>(count); };
    try {
      const Graph graph(family(), {.child = &child}, {});
    } catch (const std::runtime_error& error) {
      return std::string(error.what());
    }
    return std::string();
  };
  auto by_pointer = sized<rondo_callable_desc>();
  by_pointer.orchestration = [](rondo_orch*, const rondo_args*, void*) { return 0; };
  CHECK_THAT(refusal(by_pointer), contains("Build it as a plugin"));
  CHECK_THAT(refusal(from_plugin("nothing")), contains("no callable named \"nothing\""));
  CHECK_THAT(refusal(from_plugin("chip", "/no/such.so")), contains("RONDO_NOT_FOUND"));
  CHECK(refusal(family().child).empty());
  CHECK(releases == 4);
}

TEST_CASE("a child's task has spans, a lane and a dump in its parent's diagnostics", "[pod]") {
  const auto folder =
      std::filesystem::temp_directory_path() / ("rondo-levels-" + std::to_string(getpid()));
  const std::string level = is_pod() ? "pod" : "host";
  std::pair<std::mutex, std::string> log;  // Rank 0's own host writes to it too.
  rondo_log_set_callback(
      [](const char* line, size_t length, void* shared) {
        auto& [lock, text] = *static_cast<decltype(log)*>(shared);
        const std::lock_guard guard(lock);
        text.append(line, length);
      },
      &log, nullptr);
  rondo_call_config config = rings();
  config.diagnostics = RONDO_DIAGNOSTIC_SPANS | RONDO_DIAGNOSTIC_SWIMLANE | RONDO_DIAGNOSTIC_ARGS;
  config.output_prefix = folder.c_str();
  int64_t x = 0;
  CHECK_OK(family().run(config, [&](Orch& orch) {
    ask(orch, {inout(word(x))}, {kAdd, 7}, {.targets = {3}});
  }));
  rondo_log_set_callback(nullptr, nullptr, nullptr);
  for (const char* name : {".graph_build ", ".submit ", ".dispatch ", ".complete "})
    CHECK_THAT(log.second, contains("name=" + level + name));
  CHECK_THAT(log.second, contains("task=1 child=3") && !contains("clk=dev"));

  std::map<std::string, std::filesystem::path> runs;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    runs[entry.path().filename().string().substr(0, level.size())] = entry;
  const auto text_of = [&](const char* name) {
    return (std::ostringstream() << std::ifstream(runs[level] / name).rdbuf()).str();
  };
  CHECK(runs.size() == (is_pod() ? 3 : 2));
  CHECK_THAT(text_of("swimlane.json"), contains(R"("tid":6,"cat":"task","name":"child")"));
  CHECK_THAT(text_of("args.jsonl"),
             contains(R"("values":[3,7]})") && contains("task1.arg0.after.npy"));
  std::filesystem::remove_all(folder);
}
