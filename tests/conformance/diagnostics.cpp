// Spans and files, on streamed, inline, replayed and failed runs.
#include <filesystem>

#include "support/harness.h"
#include "support/traces.h"

using namespace harness;

namespace {

constexpr uint32_t kSpans = RONDO_DIAGNOSTIC_SPANS, kSwimlane = RONDO_DIAGNOSTIC_SWIMLANE,
                   kDeps = RONDO_DIAGNOSTIC_DEPS, kScopes = RONDO_DIAGNOSTIC_SCOPES,
                   kArgs = RONDO_DIAGNOSTIC_ARGS;
static_assert(kSpans == 1 && kSwimlane == 2 && kDeps == 4 && kScopes == 8 && kArgs == 16);

const std::string kTask = R"("cat":"task")";

bool is_sim() { return std::string(rondo_platform_name()) == "sim"; }

Lines values(const Lines& lines, const std::string& key) {
  Lines found;
  for (const std::string& line : lines) found.push_back(value_after(line, key));
  return found;
}

Lines edges(const Traces& traces) {
  Lines found;
  for (const std::string& line : traces.lines("deps.json", "hazard")) {
    found.push_back(value_after(line, "\"from\":") + ">" + value_after(line, "\"to\":") + " " +
                    value_after(line, "\"hazard\":").substr(1, 3) + " " +
                    value_after(line, "\"arg\":") + " " + value_after(line, "\"from_arg\":"));
  }
  std::sort(found.begin(), found.end());
  return found;
}

int64_t last_word_of(const Traces& traces, const std::string& name) {
  const std::string bytes = traces.text("args/" + name + ".npy");
  int64_t value = -1;
  if (!bytes.empty()) std::memcpy(&value, &bytes[bytes.size() - sizeof value], sizeof value);
  return value;
}

void one_task(Orch& orch) { orch.submit(); }

}  // namespace

TEST_CASE("a run's spans have fixed names, and nest") {
  Chip chip;
  Graph graph(chip, kStatic, one_task);
  SpanLog log;
  auto config = rings();
  CHECK_OK(graph.run({}, config));
  CHECK(log.lines.empty());
  config.diagnostics = kSpans;
  REQUIRE(rondo_prewarm(graph, &config, nullptr) == RONDO_OK);
  CHECK_OK(graph.run({}, config));

  const std::string device = "chip.run.runner_run.device_wall";
  REQUIRE(values(log.lines, " name=") == Lines{"chip.prewarm", "chip.run.bind", device + ".orch",
                                               device + ".sched", device, "chip.run.runner_run",
                                               "chip.run.validate", "chip.run"});
  CHECK(values(log.lines, " depth=") == Lines{"0", "1", "3", "3", "2", "1", "1", "0"});
  CHECK(Lines{rondo_span_name("host"), rondo_span_name("device"), rondo_span_name("orch"),
              rondo_span_name("sched")} ==
        Lines{"chip.run", device, device + ".orch", device + ".sched"});
  CHECK(rondo_span_name("chip") == nullptr);
  CHECK(rondo_span_name(nullptr) == nullptr);

  const std::string run = log.lines.back();
  CHECK(run.starts_with("[STRACE] v=1 pid=" + std::to_string(getpid()) + " tid="));
  CHECK(run.ends_with(" callable=scripted status=RONDO_OK tasks=1 replayed=1\n"));
  CHECK(std::stoull(value_after(run, " hid="), nullptr, 16) == rondo_callable_identity(graph));
  CHECK(number_after(run, " inv=") == number_after(log.lines[0], " inv=") + 1);
  CHECK(having(log.lines, " clk=dev").size() == (is_sim() ? 3 : 0));
  const auto lies_within = [&](size_t inner, size_t outer) {
    const auto begin = [&](size_t line) { return number_after(log.lines[line], " ts="); };
    const auto end = [&](size_t line) {
      return begin(line) + number_after(log.lines[line], " dur=");
    };
    return begin(outer) <= begin(inner) && end(inner) <= end(outer);
  };
  CHECK((lies_within(1, 7) && lies_within(5, 7) && lies_within(6, 7)));
  CHECK((lies_within(2, 4) && lies_within(3, 4) && (is_sim() || lies_within(4, 5))));
}

TEST_CASE("callers' spans stay under ext, and their text stays text") {
  SpanLog log;
  rondo_span_attribute attribute{"a b", "x=1%\n\x7F"};
  auto span = sized<rondo_span>();
  span.producer = "my.app";
  span.name = "load é name=chip.run";
  span.start_ns = 5;
  span.duration_ns = 7;
  span.attributes = &attribute;
  span.attribute_count = 1;
  REQUIRE(rondo_span_emit(&span, nullptr) == RONDO_OK);
  CHECK(
      log.lines.at(0).ends_with(" inv=0 hid=0000000000000000 depth=0 name=ext.my%2Eapp.load%20é%20"
                                "name%3Dchip.run ts=5 dur=7 a%20b=x%3D1%25%0A%7F\n"));

  const std::string too_long(4096, 'x');
  for (const rondo_span_attribute bad : {rondo_span_attribute{"name", "chip.run"},
                                         {"", "x"},
                                         {"k", nullptr},
                                         {"k", too_long.c_str()}}) {
    attribute = bad;
    CHECK(rondo_span_emit(&span, nullptr) == RONDO_INVALID_ARGUMENT);
  }
  CHECK(rondo_span_emit(nullptr, nullptr) == RONDO_INVALID_ARGUMENT);
  CHECK(log.lines.size() == 1);
}

TEST_CASE("names of kernels and callables stay text in spans, JSON and DOT") {
  auto kernel = sized<rondo_kernel_desc>();
  kernel.name = "a \"b\\&=\n\xFF";
  kernel.fn = [](Call) { return 0; };
  const std::string long_name(5000, ' ');
  auto desc = sized<rondo_callable_desc>();
  desc.name = long_name.c_str();
  desc.kernels = &kernel;
  desc.kernel_count = 1;
  desc.orchestration = [](rondo_orch* orch, const rondo_args*, void*) {
    const auto task = sized<rondo_task>();
    return rondo_submit(orch, &task, nullptr);
  };
  const Chip chip;
  rondo_callable* callable = nullptr;
  REQUIRE(rondo_bind_callable(chip, &desc, &callable, nullptr) == RONDO_OK);
  const Traces traces;
  SpanLog log;
  const auto config = traces.config(kSpans | kSwimlane | kDeps);
  CHECK(rondo_run_prepared(callable, nullptr, &config, nullptr, nullptr) == RONDO_OK);
  rondo_unbind_callable(callable);

  CHECK(having(log.lines, " name=core.a%20\"b\\&%3D%0A\xFF ts=").size() == 1);
  CHECK(value_after(log.lines.back(), " callable=").size() == 256 * std::strlen("%20"));
  const std::string in_json = R"("a \"b\\&=\u000a\ufffd")";
  for (const char* name : {"run.json", "swimlane.json", "deps.json"})
    CHECK(traces.lines(name, in_json).size() == 1);
  CHECK(traces.lines("deps.dot", "\"1: a \\\"b\\\\&amp;=\uFFFD\uFFFD\"]").size() == 1);
}

TEST_CASE("the log callback is released once, and cannot be replaced from inside") {
  static int releases;
  static rondo_status inner;
  static constexpr auto kRelease = [](void*) { ++releases; };
  releases = 0;
  const auto log = [](const char*, size_t, void*) {
    inner = rondo_log_set_callback(nullptr, nullptr, kRelease);
  };
  REQUIRE(rondo_log_set_callback(log, nullptr, kRelease) == RONDO_OK);
  auto span = sized<rondo_span>();
  span.producer = span.name = "x";
  CHECK(rondo_span_emit(&span, nullptr) == RONDO_OK);
  CHECK(inner == RONDO_INVALID_STATE);
  CHECK(releases == 1);
  CHECK(rondo_log_set_callback(nullptr, nullptr, nullptr) == RONDO_OK);
  CHECK(releases == 2);
}

TEST_CASE("edges and slices are the same streamed, inline and replayed") {
  Chip chip(GENERATE(ChipSetup{.cores = 1}, kQueuedCore, ChipSetup{.cores = 3}));
  int64_t data[4] = {}, other = 0;
  Graph graph(chip, kStatic, [&](Orch& orch) {
    orch.submit({out(words(data, 4))});
    orch.submit({in(word(other)), in(word(data[1]))});
    orch.submit({out(word(other))});
    orch.submit({out(word(data[3]))}, {}, {.after = {1, 3}});
    for (int round = 0; round < 2; ++round) {  // The second block reuses the first one's memory.
      orch.scope(
          [&] {
            const rondo_tensor block = orch.alloc_bytes(1000);
            const rondo_task_id first = orch.submit({out(block)});
            orch.submit({inout(block)}, {}, {.after = {first}});
          },
          RONDO_SCOPE_MANUAL);
      orch.scope([&] { orch.alloc_bytes(1000); });
    }
    orch.submit({no_dep(word(other))}, {}, {.blocks = 3});
  });
  const Traces traces;
  const uint32_t first_bits = GENERATE(0U, kDeps);
  CHECK_OK(graph.run({}, traces.config(first_bits, rings({.heap = 1024}))));
  const Lines expected = {"1>2 RAW 1 0",       "1>4 WAW 0 0",       "2>3 WAR 0 0",
                          "3>4 exp null null", "5>6 exp null null", "7>8 exp null null"};
  if (first_bits != 0) CHECK(edges(traces) == expected);

  SpanLog log;
  const Outcome replay =
      graph.run({}, traces.config(kSpans | kSwimlane | kDeps | kScopes, rings({.heap = 1024})));
  CHECK_OK(replay);
  CHECK(replay.stats.replayed == 1);
  CHECK(edges(traces) == expected);
  CHECK(traces.lines("deps.dot", "->").size() == expected.size());
  CHECK(traces.lines("swimlane.json", R"("ph":"f")").size() == expected.size());
  Lines tasks = values(traces.lines("swimlane.json", kTask), "\"task\":");
  std::sort(tasks.begin(), tasks.end());
  CHECK(tasks == Lines{"1", "2", "3", "4", "5", "6", "7", "8", "9", "9", "9"});
  CHECK(having(log.lines, " name=core.body ").size() == tasks.size());
  CHECK(values(traces.lines("scopes.jsonl", "manual"), "\"allocated_bytes\":") ==
        Lines{"0", "1024", "1024", "1024", "1024"});
}

TEST_CASE("no task is missing from a long run's swimlane, and a lane's slices follow each other") {
  Chip chip({.flags = GENERATE(0U, uint32_t{RONDO_WORKER_NO_INLINE})});
  const Traces traces;
  constexpr size_t kTasks = 3000;
  CHECK_OK(chip.run(traces.config(kSwimlane, rings({.window = 16})), [&](Orch& orch) {
    for (size_t task = 0; task < kTasks; ++task) orch.submit();
  }));
  std::vector<int> seen(kTasks + 1);
  double ends[2] = {};
  size_t overlaps = 0;
  for (const std::string& slice : traces.lines("swimlane.json", kTask)) {
    ++seen.at(number_after(slice, "\"task\":"));
    const double begin = std::stod(value_after(slice, "\"ts\":"));
    double& end = ends[number_after(slice, "\"tid\":") - 1];
    overlaps += static_cast<size_t>(begin < end - 0.0005);
    end = begin + std::stod(value_after(slice, "\"dur\":"));
  }
  CHECK(std::count(seen.begin(), seen.end(), 1) == kTasks);
  CHECK(overlaps == 0);
}

TEST_CASE("on sim a slice takes its modelled time", "[sim]") {
  Chip chip({.platform_options = R"({"dispatch_ns": 0})"});
  Graph graph(chip, {.cost_ns = [](Call) -> uint64_t { return 12'345; }}, one_task);
  const Traces traces;
  CHECK_OK(graph.run({}, traces.config(kSwimlane)));
  CHECK(values(traces.lines("swimlane.json", kTask), "\"dur\":") == Lines{"12.345"});
}

TEST_CASE("scope stats put use and stalls on the scope and ring that had them") {
  Chip chip(kQueuedCore);
  const Traces traces;
  int64_t value = 0;
  CHECK_OK(chip.run(traces.config(kScopes | kSwimlane, rings({.window = 4})), [&](Orch& orch) {
    orch.scope([&] {
      orch.alloc_bytes(100);
      for (int task = 0; task < 6; ++task) orch.submit({inout(word(value))});
    });
  }));
  const Lines scopes = traces.lines("scopes.jsonl", R"("type":"scope")");
  REQUIRE(scopes.size() == 2);
  CHECK_THAT(scopes[0], contains(R"("blocked_ns":{"task_window":0,)"));
  CHECK_THAT(scopes[1],
             contains(R"("tasks":6,"allocated_bytes":128,"peak":{"task_window":4,"heap":128,)"));
  CHECK(number_after(scopes[1], R"("blocked_ns":{"task_window":)") > 0);
  CHECK(values(traces.lines("scopes.jsonl", R"("type":"ring")"),
               R"("blocked_count":{"task_window":)") == Lines{"0", "2", "0", "0"});
  CHECK(traces.lines("swimlane.json", R"("cat":"blocked","name":"task_window")").size() == 2);
  CHECK(values(traces.lines("swimlane.json", "ring_heap[1]"), "\"used\":") == Lines{"128", "0"});
}

TEST_CASE("chosen tasks are dumped before their first block and after their completion") {
  Chip chip(kQueuedCore);
  const Traces traces;
  int64_t value = 10;
  auto config = traces.config(kArgs | kSwimlane);
  config.dump_tasks = " 2-3, 9";
  CHECK_OK(chip.run(config, [&](Orch& orch) {
    orch.submit({inout(word(value))}, [&] { ++value; });
    orch.submit({inout(word(value))}, [&] { value += 100; }, {.blocks = 3});
    const Gate gate = orch.hold({inout(word(value))});
    orch.settle();
    value = 7;
  }));
  CHECK(last_word_of(traces, "task2.arg0.before") == 11);
  CHECK(last_word_of(traces, "task2.arg0.after") == 311);
  CHECK(last_word_of(traces, "task3.arg0.before") == 311);
  CHECK(last_word_of(traces, "task3.arg0.after") == 7);
  CHECK(traces.lines("args.jsonl", ".npy").size() == 4);
  CHECK(values(traces.lines("swimlane.json", "deferred"), "\"id\":") == Lines{"3", "3"});

  for (const char* bad : {"0", "5-2", "bodies", "1-"}) {
    config.dump_tasks = bad;
    const Outcome refused = chip.run(config, one_task);
    CHECK_STATUS(refused, RONDO_INVALID_ARGUMENT);
    CHECK_THAT(refused.message(), contains(std::string("dump_tasks: '") + bad));
  }
}

TEST_CASE("a failed run writes what it did") {
  Chip chip;
  const Traces traces;
  SpanLog log;
  int64_t value = 1;
  const bool throws = GENERATE(false, true);
  Graph graph(chip, {}, [&](Orch& orch) {
    orch.submit({inout(word(value))}, [&] {
      value = 2;
      return throws ? throw std::runtime_error("no") : 7;
    });
    orch.submit({inout(word(value))});
  });
  CHECK_STATUS(graph.run({}, traces.config(31)), RONDO_KERNEL_FAILED);
  CHECK(traces.lines("swimlane.json", kTask).size() == 1);
  CHECK(last_word_of(traces, "task1.arg0.after") == 2);
  CHECK(value_after(traces.text("run.json"), "\"failed_task\":") == "1");
  CHECK(value_after(log.lines.back(), " status=") == "RONDO_KERNEL_FAILED");

  const Token token;
  token.trigger();
  CHECK_STATUS(graph.run({}, traces.config(31, token.config())), RONDO_CANCELLED);
}

TEST_CASE("a started run keeps its own copy of the prefix and the choice") {
  Chip chip({.cores = GENERATE(1U, 2U)});
  int64_t value = 3;
  Graph graph(chip, {}, [&](Orch& orch) { orch.submit({in(word(value))}); });
  const Traces traces;
  std::string prefix = traces.prefix(), choice = "body";
  auto config = traces.config(kArgs);
  config.output_prefix = prefix.c_str();
  config.dump_tasks = choice.c_str();
  Started run = graph.start({}, config);
  prefix.back() = choice.back() = '?';
  CHECK_OK(run.wait());
  CHECK(last_word_of(traces, "task1.arg0.after") == 3);
}

#ifdef __linux__
TEST_CASE("an unwritable prefix fails before the run, and a full disk after it") {
  Chip chip;
  const Traces traces;
  std::string full_file;
  int32_t code = 0;
  Graph graph(chip, {}, [&](Orch& orch) {
    CHECK(symlink("/dev/full", traces.path(full_file).c_str()) == 0);
    static int64_t value;
    orch.submit({in(word(value))}, [&] { return code; });
  });
  auto config = traces.config(kSwimlane);
  config.output_prefix = "/dev/null/traces";
  const Outcome refused = graph.run({}, config);
  CHECK_STATUS(refused, RONDO_IO_ERROR);
  CHECK_THAT(refused.message(), contains("/dev/null/traces"));
  CHECK(graph.orchestration_count() == 0);

  for (const char* name : {"swimlane.json", "deps.json", "deps.dot", "scopes.jsonl",
                           "run.json.part", "args/task1.arg0.after.npy"}) {
    full_file = name;
    const Outcome outcome = graph.run({}, traces.config(kSwimlane | kDeps | kScopes | kArgs));
    CHECK_STATUS(outcome, RONDO_IO_ERROR);
    CHECK_THAT(outcome.message(), contains(full_file + "': No space left"));
  }
  code = 7;
  full_file = "deps.dot";
  const Outcome both = graph.run({}, traces.config(kDeps));
  CHECK_STATUS(both, RONDO_KERNEL_FAILED);
  CHECK(both.error.user_code == 7);
  CHECK_THAT(both.message(), contains("No space left"));
}
#endif

TEST_CASE("a run never writes into another's folder") {
  Chip chip;
  const Traces traces;
  CHECK_OK(chip.run(traces.config(kDeps), one_task));
  const uint64_t next = number_after(traces.text("run.json"), "\"inv\":") + 1;
  const std::string taken =
      traces.prefix() + "/chip-" + std::to_string(getpid()) + "-" + std::to_string(next);
  REQUIRE(std::filesystem::create_directory(path_of(taken)));
  CHECK_OK(chip.run(traces.config(kDeps), one_task));
  CHECK(std::filesystem::exists(path_of(taken + ".2/run.json")));
}
