// The chip's shape, and virtual time.
#include <cstdlib>
#include <set>

#include "sim_chip.h"

using namespace harness;

namespace {

constexpr const char* kNoOverhead = R"("submit_ns": 0, "dispatch_ns": 0)";

Script independent(int count, const Body& body = {}, const TaskOptions& options = {}) {
  return [=](Orch& orch) {
    for (int task = 0; task < count; ++task) orch.submit({}, body, options);
  };
}

uint64_t makespan_ns(Chip&& chip, const Script& script, GraphSetup setup = {},
                     const rondo_call_config& config = rings()) {
  const Outcome outcome = Graph(chip, setup, script).run({}, config);
  CHECK_OK(outcome);
  return outcome.stats.device_wall_ns;
}

class SimVariable {
 public:
  explicit SimVariable(const char* text) { setenv("RONDO_SIM_OPTIONS", text, 1); }
  SimVariable(const SimVariable&) = delete;
  ~SimVariable() { unsetenv("RONDO_SIM_OPTIONS"); }
};

}  // namespace

TEST_CASE("the shape comes from the options, the counts or the default") {
  const auto shape = [](Chip&& chip) {
    return std::to_string(rondo_worker_core_count(chip)) + " in " +
           std::to_string(rondo_worker_cube_count(chip));
  };
  CHECK(std::string(rondo_platform_name()) == "sim");
  CHECK(shape(sim_chip("")) == "72 in 24");
  CHECK(shape(sim_chip("", 1000)) == "1000 in 1");
  CHECK(shape(sim_chip(R"("cubes": 2, "vector_cores_per_cube": 4)")) == "10 in 2");
  CHECK(shape(sim_chip(R"("cubes": 2)", 8)) == "8 in 2");

  const SimVariable variable(R"({"cubes": 3, "default_cost_ns": 7, "submit_ns": 50})");
  CHECK(shape(sim_chip("")) == "9 in 3");
  CHECK(shape(sim_chip("", 2)) == "2 in 1");
  CHECK(makespan_ns(sim_chip(kNoOverhead), independent(1)) == 7);
}

TEST_CASE("bad options are refused by name") {
  CHECK_THROWS_WITH(sim_chip(R"("sead": 1)"), contains("did you mean seed"));
  CHECK_THROWS_WITH(sim_chip(R"("seed": -1)"), contains("seed"));
  CHECK_THROWS_WITH(sim_chip(R"("costs": {"body": "x"})"), contains("body"));
  CHECK_THROWS_WITH(sim_chip(R"("cubes": 0)"), contains("at least 1"));
  CHECK_THROWS_WITH(sim_chip(R"("cubes": 4000000000)"), contains("4096"));
  CHECK_THROWS_WITH(sim_chip(R"("vector_cores_per_cube": 1)", 5), contains("core_count is 5"));
  CHECK_THROWS_WITH(sim_chip(R"("version": 2)"), contains("version"));
  const SimVariable variable("{");
  CHECK_THROWS_WITH(sim_chip(""), contains("RONDO_SIM_OPTIONS:1:"));
}

TEST_CASE("kernels run on cores of their kind, within their targets") {
  Chip chip = sim_chip(seed_member(GENERATE(0, 1, 2)));
  std::set<uint32_t> cores;
  const Body note = [&](Call call) { cores.insert(call->core); };
  CHECK_OK(Graph(chip, {.core_kind = RONDO_CORE_MATRIX}, independent(50, note, {.targets = {1, 5}}))
               .run());
  CHECK(cores == std::set<uint32_t>{3, 15});
  cores.clear();
  CHECK_OK(
      Graph(chip, {.core_kind = RONDO_CORE_VECTOR}, independent(50, note, {.targets = {0}})).run());
  CHECK(cores == std::set<uint32_t>{1, 2});
}

TEST_CASE("a task that no core could run is refused at submit") {
  Chip chip = sim_chip(R"("matrix_cores_per_cube": 0)");
  const Outcome outcome = Graph(chip, {.core_kind = RONDO_CORE_MATRIX}, independent(1)).run();
  CHECK_STATUS(outcome, RONDO_INVALID_ARGUMENT);
  CHECK_THAT(outcome.message(), contains("rondo_submit") && contains("matrix core"));

  const Script gang = independent(1, {}, {.blocks = 25, .flags = RONDO_TASK_SYNC_START});
  CHECK_STATUS(Graph(sim_chip(""), {.core_kind = RONDO_CORE_MATRIX}, gang).run(),
               RONDO_INVALID_ARGUMENT);
}

TEST_CASE("a cost comes from the function, else the name, else the default") {
  const std::string common = kNoOverhead + std::string(R"(, "default_cost_ns": 30, "costs": )");
  const auto cost_ns = [](Call call) { return uint64_t{500} * (call->block_index + 1); };
  CHECK(makespan_ns(sim_chip(common + R"({"other": 9})"), independent(1)) == 30);
  CHECK(makespan_ns(sim_chip(common + R"({"z": 1, "body": 70, "a": 2})"), independent(1)) == 70);
  CHECK(makespan_ns(sim_chip(common + R"({"body": 70})"), independent(1, {}, {.blocks = 3}),
                    {.cost_ns = cost_ns}) == 1500);
  CHECK(makespan_ns(sim_chip(R"("measured_costs": true)"), independent(1, [] { nap_ms(2); })) >=
        2'000'000);

  const auto throwing = [](Call) -> uint64_t { throw std::runtime_error("no idea"); };
  CHECK_THAT(Graph(sim_chip(""), {.cost_ns = throwing}, independent(1)).run().message(),
             contains("no idea"));
}

TEST_CASE("the makespan counts overheads, cores and full rings") {
  int64_t value = 0;
  const Script chain = [&](Orch& orch) {
    for (int task = 0; task < 10; ++task) orch.submit({inout(word(value))});
  };
  CHECK(makespan_ns(sim_chip(""), chain) == 300 + 10 * 1150);
  CHECK(makespan_ns(sim_chip(""), independent(50)) == 50 * 300 + 1150);
  CHECK(makespan_ns(sim_chip("", 1), independent(50)) == 50 * (300 + 1150));
  const char* stored = R"("version": 1, "submit_ns": 100, "dispatch_ns": 100)";
  CHECK(makespan_ns(sim_chip(stored), independent(50)) == 50 * 100 + 1100);

  const std::string ideal = kNoOverhead + (", " + seed_member(GENERATE(0, 1, 2, 3)));
  CHECK(makespan_ns(sim_chip(ideal, 4), independent(40)) == 10'000);
  CHECK(makespan_ns(sim_chip(ideal, 1000), independent(2000)) == 2000);
  CHECK(makespan_ns(sim_chip(ideal), independent(40), {}, rings({.window = 4})) == 10'000);
}

TEST_CASE("a replay pays for no submits") {
  Chip chip = sim_chip("");
  Graph graph(chip, kStatic, independent(50));
  CHECK(graph.run().stats.device_wall_ns == 16'150);
  CHECK(graph.run().stats.device_wall_ns == 1150);
}

TEST_CASE("stats give each kind's utilisation") {
  Chip chip = sim_chip(kNoOverhead);
  const rondo_run_stats stats =
      Graph(chip, {.core_kind = RONDO_CORE_MATRIX}, independent(36)).run().stats;
  CHECK(stats.device_wall_ns == 2000);
  CHECK(stats.utilisation[RONDO_CORE_MATRIX] == Approx(0.75));
  CHECK(stats.utilisation[RONDO_CORE_VECTOR] == 0);
  CHECK(stats.utilisation[RONDO_CORE_ANY] == Approx(0.25));
}
