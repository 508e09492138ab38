// Hearing of a run's end, waiting for a whole worker, and giving its memory back.
#include <fstream>
#include <list>
#include <optional>

#include "support/harness.h"
#include "support/traces.h"

using namespace harness;

namespace {

constexpr GraphSetup kConcurrent{.flags = RONDO_CALLABLE_CONCURRENT};

using Listener = std::function<void(rondo_status)>;

rondo_call_config telling(Listener& listener, rondo_call_config config = rings()) {
  config.done_data = &listener;
  config.on_done = [](void* own, rondo_status how) { (*static_cast<Listener*>(own))(how); };
  return config;
}

}  // namespace

TEST_CASE("on_done is called once with the run's status, before any wait for it returns") {
  Chip chip({.cores = GENERATE(1U, 2U)});
  const int code = GENERATE(0, 5);
  Graph graph(chip, GENERATE(GraphSetup{}, kConcurrent),
              [&](Orch& orch) { orch.submit({}, [&] { return code; }); });
  std::vector<rondo_status> heard;
  rondo_call_config config = rings();
  config.run_data = &heard;
  config.on_done = [](void* own, rondo_status how) {
    static_cast<std::vector<rondo_status>*>(own)->push_back(how);
  };
  const rondo_status expected = code == 0 ? RONDO_OK : RONDO_KERNEL_FAILED;
  Started run = graph.start({}, config);
  CHECK_STATUS(run.wait(), expected);
  CHECK(heard == std::vector{expected});
  CHECK_STATUS(graph.run({}, config), expected);
  config.reserved4 = 1;
  CHECK_STATUS(graph.run({}, config), RONDO_INVALID_ARGUMENT);
  run.release();
  CHECK(heard == std::vector{expected, expected});
}

TEST_CASE("on_done can start the next run and free memory, and is refused a wait") {
  Chip chip({.cores = GENERATE(1U, 2U)});
  int64_t x = 0;
  Graph graph(chip, GENERATE(GraphSetup{}, kConcurrent),
              [&](Orch& orch) { orch.submit({inout(word(x))}, [&] { ++x; }); });
  const rondo_tensor block = chip.malloc_words(1);
  rondo_run *first = nullptr, *second = nullptr;
  std::vector<rondo_status> answers;
  Listener listener = [&](rondo_status) {
    answers = {rondo_run_wait(first, UINT64_MAX, nullptr, nullptr),
               rondo_run_start(graph, nullptr, nullptr, &second, nullptr),
               rondo_free(chip, &block, nullptr),
               rondo_worker_wait(chip, UINT64_MAX, nullptr),
               graph.run().status,
               rondo_worker_destroy(chip)};
    rondo_run_release(first);
  };
  const rondo_call_config config = telling(listener);
  REQUIRE(rondo_run_start(graph, nullptr, &config, &first, nullptr) == RONDO_OK);
  CHECK(rondo_worker_wait(chip, UINT64_MAX, nullptr) == RONDO_OK);
  rondo_run_release(second);
  CHECK(answers == std::vector<rondo_status>{RONDO_OK, RONDO_OK, RONDO_OK, RONDO_INVALID_STATE,
                                             RONDO_INVALID_STATE, RONDO_INVALID_STATE});
  CHECK(x == 2);
  CHECK(rondo_worker_wait(chip, UINT64_MAX, nullptr) == RONDO_OK);
  CHECK(rondo_free(chip, &block, nullptr) == RONDO_STALE_TENSOR);
}

TEST_CASE("what on_done frees goes when the earlier runs have ended, though later ones have not") {
  Chip chip;
  std::array<Gate, 3> gates;
  Graph graph(chip, GENERATE(GraphSetup{}, kConcurrent),
              [&](Orch& orch) { orch.submit({}, gates[orch.scalar(0)].body()); });
  const rondo_tensor block = chip.malloc_words(1);
  const auto is_live = [&] {
    Chip other({.cores = 1});
    Graph user(other, {}, [](Orch&) {});
    return user.run({{in(block)}}).status == RONDO_OK;
  };
  Listener listener = [&](rondo_status) { rondo_free(chip, &block, nullptr); };
  Started freeing = graph.start({{}, {0}}, telling(listener)), earlier = graph.start({{}, {1}});
  gates[0].open();
  CHECK_OK(freeing.wait());
  Started later = graph.start({{}, {2}});
  CHECK(is_live());
  gates[1].open();
  CHECK_OK(earlier.wait());
  CHECK(!is_live());
  gates[2].open();
}

TEST_CASE("on_done tells of a queued run's timeout or cancel, though nobody waits for it") {
  Chip chip({.runs = 1});
  Gate gate;
  Graph graph(chip, GENERATE(GraphSetup{}, kConcurrent),
              [&](Orch& orch) { orch.submit({}, gate.body()); });
  std::atomic<rondo_status> heard[2] = {RONDO_PENDING, RONDO_PENDING};
  Listener listeners[] = {[&](rondo_status how) { heard[0] = how; },
                          [&](rondo_status how) { heard[1] = how; }};
  Token token;
  rondo_call_config timed = telling(listeners[0]);
  timed.timeout_ms = 5;
  Started held = graph.start(), a = graph.start({}, timed),
          b = graph.start({}, telling(listeners[1], token.config()));
  token.trigger();
  CHECK(eventually([&] { return heard[0] == RONDO_TIMED_OUT && heard[1] == RONDO_CANCELLED; }));
  gate.open();
}

TEST_CASE("cancelled runs report on a bounded number of threads") {
  constexpr int kCount = 100;
  Chip chip({.runs = 1});
  Gate gate;
  Graph graph(chip, GENERATE(GraphSetup{}, kConcurrent),
              [&](Orch& orch) { orch.submit({}, gate.body()); });
  std::atomic<int> reporting = 0, reported = 0;
  std::atomic<bool> are_too_many = false;
  Listener listener = [&](rondo_status how) {
    if (++reporting > 16) are_too_many = true;
    nap_ms(20);
    --reporting;
    if (how == RONDO_CANCELLED) ++reported;
  };
  Token token;
  Started held = graph.start();
  std::list<Started> runs;
  for (int run = 0; run < kCount; ++run)
    runs.emplace_back(graph, Arguments(), telling(listener, token.config()));
  token.trigger();
  CHECK(eventually([&] { return reported == kCount; }));
  CHECK(!are_too_many);
  gate.open();
}

TEST_CASE("a worker's wait is for the runs started before it, and holds no later one back") {
  Chip chip;
  std::array<Gate, 2> gates;
  Graph graph(chip, kConcurrent,
              [&](Orch& orch) { orch.submit({}, gates[orch.scalar(0)].body()); });
  CHECK(rondo_worker_wait(chip, 0, nullptr) == RONDO_OK);
  Started earlier = graph.start({{}, {0}});
  CHECK(rondo_worker_wait(chip, 1'000'000, nullptr) == RONDO_PENDING);
  std::optional<Started> later;
  std::jthread other([&] {
    nap_ms(200);  // Until the wait below has begun.
    later.emplace(graph, Arguments({}, {1}), rings());
    eventually([&] { return gates[1].reached(); });
    gates[0].open();
  });
  CHECK(rondo_worker_wait(chip, UINT64_MAX, nullptr) == RONDO_OK);
  CHECK_OK(earlier.wait(0));
  other.join();
  CHECK(later->wait(0).status == RONDO_PENDING);
  gates[1].open();
}

TEST_CASE("a worker's wait carries runs out on one core, and is refused from inside one") {
  Chip chip({.cores = 1});
  std::vector<rondo_status> answers;
  Graph graph(chip, GENERATE(GraphSetup{}, kConcurrent), [&](Orch& orch) {
    orch.submit({}, [&] { answers.push_back(rondo_worker_wait(chip, 0, nullptr)); });
  });
  Started a = graph.start(), b = graph.start();
  CHECK(rondo_worker_wait(chip, UINT64_MAX, nullptr) == RONDO_OK);
  CHECK(answers == std::vector<rondo_status>(2, RONDO_INVALID_STATE));
  CHECK(rondo_worker_wait(nullptr, 0, nullptr) == RONDO_INVALID_ARGUMENT);
}

#ifdef __linux__
TEST_CASE("a trim gives idle rings back to the system", "[unsanitized]") {
  const auto resident_bytes = [] {
    std::ifstream status("/proc/self/status");
    uint64_t kibibytes = 0;
    for (std::string word; status >> word && word != "VmRSS:";) {
    }
    status >> kibibytes;
    return kibibytes << 10;
  };
  constexpr int64_t kBytes = 32 << 20;
  Chip chip;
  const rondo_call_config config = rings({.heap = kBytes});
  Graph graph(chip, GENERATE(GraphSetup{}, kConcurrent), [](Orch& orch) {
    orch.submit({out(orch.alloc_bytes(kBytes))},
                [](Call call) { std::memset(tensor(call, 0).data, 1, kBytes); });
  });
  CHECK_OK(graph.run({}, config));
  const uint64_t before = resident_bytes();
  CHECK(rondo_worker_trim(chip, nullptr) == RONDO_OK);
  CHECK(resident_bytes() + kBytes * 9 / 10 < before);
  CHECK_OK(graph.run({}, config));
}
#endif

TEST_CASE("a trim leaves runs in progress alone, and recordings good") {
  TrackingAllocator allocator;
  Chip chip({.allocator = allocator.hooks()});
  const uint32_t flags = GENERATE(0, RONDO_CALLABLE_CONCURRENT) | RONDO_CALLABLE_STATIC_GRAPH;
  Graph graph(chip, {.flags = flags}, [&](Orch& orch) {
    const rondo_tensor own = orch.alloc_words(1);
    orch.submit({out(own)}, [&](Call call) {
      at(tensor(call, 0)) = 3;
      return rondo_worker_trim(chip, nullptr);
    });
    orch.submit({in(own), inout(orch.tensor(0))},
                [](Call call) { at(tensor(call, 1)) += at(tensor(call, 0)); });
  });
  const rondo_call_config config = rings({.window = 16, .heap = 1 << 20, .pool = 16});
  int64_t x = 0;
  CHECK_OK(graph.run({{inout(word(x))}}, config));
  const uint64_t before = allocator.live_bytes();
  CHECK(rondo_worker_trim(chip, nullptr) == RONDO_OK);
  CHECK(allocator.live_bytes() + (4 << 20) < before);
  CHECK(graph.run({{inout(word(x))}}, config).stats.replayed == 1);
  CHECK(x == 6);
}

TEST_CASE("each thread that carries out a started run calls the hook first and last") {
  std::atomic<int> calls[2] = {0, 0};
  auto options = sized<rondo_worker_options>();
  options.core_count = 2;
  options.thread_context = calls;
  options.on_thread = [](void* own, uint32_t core, int32_t starting) {
    if (core == 0) ++static_cast<std::atomic<int>*>(own)[starting];
  };
  rondo_worker* worker = nullptr;
  REQUIRE(rondo_worker_create(&options, &worker, nullptr) == RONDO_OK);
  Meeting meeting(3);
  {
    Graph graph(worker, kConcurrent, [&](Orch&) { meeting.attend(); });
    const Started a = graph.start(), b = graph.start(), c = graph.start();
  }
  CHECK(rondo_worker_destroy(worker) == RONDO_OK);
  CHECK(meeting.met());
  CHECK(calls[1] == 3);
  CHECK(calls[0] == 3);
}

TEST_CASE("the diagnostics of overlapping runs of one callable are each run's own") {
  Chip chip;
  std::array<Gate, 3> gates;
  Graph graph(chip, kConcurrent, [&](Orch& orch) {
    const rondo_task_id gate = orch.submit({}, gates[orch.scalar(0)].body());
    for (uint64_t task = 0; task < 3 + 4 * orch.scalar(0); ++task)
      orch.submit({}, {}, {.after = {gate}});
  });
  std::array<Traces, 2> traces;
  std::list<Started> runs;
  for (uint64_t run = 0; run < gates.size(); ++run) {
    runs.emplace_back(graph, Arguments({}, {run}),
                      run < 2 ? traces[run].config(RONDO_DIAGNOSTIC_SWIMLANE) : rings());
    REQUIRE(eventually([&] { return gates[run].reached(); }));
  }
  for (Gate& gate : gates) gate.open();
  for (Started& run : runs) CHECK_OK(run.wait());
  const auto slices = [](const Traces& own) {
    return having(own.lines("swimlane.json", "\"ph\":\"X\""), "\"name\":\"body\"").size();
  };
  CHECK(slices(traces[0]) == 4);
  CHECK(slices(traces[1]) == 8);
}

TEST_CASE("overlapping runs answer every refusal of memory with a status, and leak nothing") {
  const rondo_call_config small = rings({.window = 4, .heap = 1024, .pool = 4});
  for (uint64_t first = 0, refusals = 1; refusals != 0; ++first) {
    TrackingAllocator allocator;
    {
      Chip chip({.cores = 1, .allocator = allocator.hooks()});
      Graph graph(chip, {.flags = RONDO_CALLABLE_CONCURRENT, .scratch_bytes = 8},
                  [](Orch& orch) { orch.submit(); });
      allocator.refuse(allocator.request_count() + first, 1);
      const Outcome outcome = graph.run({}, small);
      refusals = allocator.refusal_count();
      CHECK(
          (outcome.status == RONDO_OK || (refusals != 0 && outcome.status == RONDO_OUT_OF_MEMORY)));
      allocator.refuse(0, 0);
      CHECK_OK(graph.run({}, small));
    }
    CHECK(allocator.balanced());
  }
}
