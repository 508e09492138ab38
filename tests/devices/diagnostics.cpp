// What the files of a run show of streams and copies.
#include "devices/rig.h"
#include "support/traces.h"

using namespace devices;

TEST_CASE("swimlanes and deps show streams and copies, streamed and replayed") {
  Rig rig({.cores = 1, .callable_flags = RONDO_CALLABLE_STATIC_GRAPH});
  auto bytes = pattern(1000);
  const Rig::Script script = [](rondo_orch* orch, const rondo_args& args) {
    submit(orch, kCore, {inout(*args.tensors[0].tensor)}, 1);
    submit(orch, kDevice, {inout(*args.tensors[0].tensor)}, 2);
  };
  const Traces traces;
  const auto config =
      traces.config(RONDO_DIAGNOSTIC_SWIMLANE | RONDO_DIAGNOSTIC_DEPS | RONDO_DIAGNOSTIC_ARGS);
  for (uint32_t run = 0; run < 2; ++run) {
    const Outcome outcome = rig.run(script, {inout(whole(bytes))}, config);
    REQUIRE(outcome.status == RONDO_OK);
    CHECK(outcome.stats.replayed == run);
    CHECK_THAT(traces.text("run.json"), contains(R"({"cube":0,"kind":0,"device":0,"stream":)") &&
                                            contains(R"("device":0,"copy":"to"})") &&
                                            contains(R"("device":0,"copy":"from"})"));

    const Lines copies = traces.lines("swimlane.json", R"("cat":"copy")");
    const Lines launches = having(traces.lines("swimlane.json", R"("cat":"task")"), R"("task":2,)");
    REQUIRE((copies.size() == 2 && launches.size() == 1));
    const std::string in = R"({"task":2,"bytes":1000,"from_space":0,"to_space":1})";
    const std::string out = R"({"task":0,"bytes":1000,"from_space":1,"to_space":0})";
    CHECK_THAT(copies[0], contains(R"("tid":3,)") && contains(in));
    CHECK_THAT(copies[1], contains(R"("tid":4,)") && contains(out));
    CHECK_THAT(launches[0], contains(R"("tid":2,)"));
    const auto begin = [](const std::string& slice) {
      return std::stod(value_after(slice, "\"ts\":"));
    };
    CHECK((begin(copies[0]) < begin(launches[0]) && begin(launches[0]) < begin(copies[1])));
    CHECK(traces.lines("swimlane.json", R"("ph":"f")").size() == 1);

    CHECK_THAT(traces.text("deps.json"),
               contains(in) && contains(out) && contains(R"("members":1,"device":0,"stream":)"));
    CHECK(traces.lines("deps.dot", "copy1 -> 2").size() == 1);
    CHECK(traces.lines("args.jsonl", R"({"type":"skipped","task":2,)").size() == 1);
    CHECK(traces.lines("args.jsonl", "task1.arg0").size() == 2);
  }
}

TEST_CASE("the rings that a run is said to need have room for its copies") {
  Rig rig({.cache_bytes = GENERATE(as<uint64_t>(), 0, 16 << 10)});
  auto bytes = pattern(100'000);
  const Rig::Script script = [&](rondo_orch* orch, const rondo_args&) {
    for (int64_t task = 0; task < 200; ++task)
      submit(orch, kDevice, {inout(tile(whole(bytes), 1000, task % 100, 0, 1, 1000))}, 0);
  };
  const Traces traces;
  rondo_call_config config = traces.config(RONDO_DIAGNOSTIC_SCOPES, rings({.window = 8}));
  REQUIRE(rig.run(script, {}, config).status == RONDO_OK);
  CHECK(traces.ring_stalls() != 0);
  config.runtime_env = traces.needed();
  REQUIRE(rig.run(script, {}, config).status == RONDO_OK);
  CHECK(traces.ring_stalls() == 0);
}
