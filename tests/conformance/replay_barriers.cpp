// Graphs whose edges grow with the square of their tasks are still recorded, in linear memory.
#include "support/harness.h"
#include "support/random.h"

using namespace harness;

namespace {

// The first view's first element takes in the last element of the second, and the task's id.
void take_in(Call call) {
  const rondo_tensor& from = tensor(call, 1);
  at(tensor(call, 0)) =
      (3 * at(tensor(call, 0)) + at(from, from.shape[0] - 1) + static_cast<int64_t>(call->task)) %
      1'000'003;
}

}  // namespace

TEST_CASE("a manual scope that alternates with nested scopes replays as it streams", "[onboard]") {
  constexpr int kRounds = 1200;
  const uint32_t nested_flags = GENERATE(0U, uint32_t{RONDO_SCOPE_MANUAL});
  const auto script = [&](Orch& orch) {
    const rondo_tensor &x = orch.tensor(0), &y = orch.tensor(1);
    uint64_t state = nested_flags;
    // Only its edges keep a task from going before an earlier one.
    const auto any_priority = [&] { return static_cast<int32_t>(mix(++state) % 8); };
    rondo_task_id first = 0;
    orch.scope(
        [&] {
          for (int round = 0; round < kRounds; ++round) {
            const rondo_task_id id = orch.submit({inout(x), in(element(y, round % 4))}, take_in,
                                                 {.after = {first}, .priority = any_priority()});
            if (round == 0) first = id;
            orch.scope(
                [&] {
                  const rondo_tensor copy = orch.alloc_words(1);
                  const rondo_task_id copied =
                      orch.submit({out(copy), in(x)},
                                  [](Call call) { at(tensor(call, 0)) = at(tensor(call, 1)); },
                                  {.priority = any_priority()});
                  orch.submit({inout(element(y, 4 + round % 50)), in(copy)}, take_in,
                              {.after = {copied}, .priority = any_priority()});
                },
                nested_flags);
          }
        },
        RONDO_SCOPE_MANUAL);
  };
  const Chip chip(kQueuedCore);
  Graph streamed(chip, {}, script);
  Graph recorded(chip, {.flags = RONDO_CALLABLE_STATIC_GRAPH, .cache_bytes = 6 << 20}, script);
  const auto run = [&](Graph& graph, uint32_t replayed) {
    std::vector<int64_t> all(55, 1);
    const Outcome outcome = graph.run({{inout(word(all[0])), inout(words(&all[1], 54))}},
                                      rings({.window = 16, .heap = 1024}));
    CHECK_OK(outcome);
    CHECK(outcome.stats.replayed == replayed);
    return all;
  };
  const std::vector<int64_t> expected = run(streamed, 0);
  for (const uint32_t replayed : {0, 1, 1}) CHECK(run(recorded, replayed) == expected);
}

TEST_CASE("thousands of readers of what thousands have written are replayed", "[onboard]") {
  constexpr int kCount = 1500;
  std::vector<int64_t> written(kCount), seen(kCount);
  int64_t generation = 0;
  const Chip chip(kQueuedCore);
  Graph graph(chip, {.flags = RONDO_CALLABLE_STATIC_GRAPH, .cache_bytes = 4 << 20},
              [&](Orch& orch) {
                for (int64_t& one : written)
                  orch.submit({out(word(one))}, [&] { one = generation; });
                for (int64_t& one : seen) {
                  orch.submit({in(words(written.data(), kCount)), out(word(one))},
                              [&] { one = written.front() + written.back(); }, {.priority = 1});
                }
              });
  for (generation = 1; generation <= 2; ++generation) {
    CHECK(graph.run({}, rings({.window = 16})).stats.replayed == (generation == 1 ? 0 : 1));
    CHECK(seen == std::vector<int64_t>(kCount, 2 * generation));
  }
}
