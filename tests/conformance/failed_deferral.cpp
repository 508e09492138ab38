// A kernel that defers and then throws, whether or not it has handed its completion on.
#include "support/harness.h"

using namespace harness;

TEST_CASE("a run ends though a throwing kernel's completion never comes, which stays safe to use") {
  const bool is_alone = GENERATE(false, true);
  std::array<rondo_completion*, 2> lost{};
  {
    Chip chip({.cores = is_alone ? 1U : 2U});
    int64_t x = 0;
    const Outcome outcome = chip.run([&](Orch& orch) {
      const Body defer_and_throw = [&](Call call) {
        rondo_kernel_defer(call, &lost[call->block_index]);
        if (rondo_worker_core_count(chip) > 1) rondo_kernel_barrier(call);
        throw std::runtime_error("no thread");
      };
      orch.submit(
          {out(word(x))}, defer_and_throw,
          is_alone ? TaskOptions{} : TaskOptions{.blocks = 2, .flags = RONDO_TASK_SYNC_START});
      orch.submit({inout(word(x))}, [&] { x = 1; });
    });
    CHECK_STATUS(outcome, RONDO_KERNEL_FAILED);
    CHECK_THAT(outcome.message(), contains("no thread"));
    CHECK(x == 0);

    // The next deferral has the same slot, and must not be ended by the old handle.
    CHECK_OK(chip.run([&](Orch& orch) {
      Gate gate = orch.hold({out(word(x))});
      orch.submit({inout(word(x))}, [&] { x = 2; });
      while (!gate.reached()) orch.settle();
      CHECK(rondo_completion_cancelled(lost[0]) == 1);
      rondo_complete(lost[0], 5);
      orch.settle();
      CHECK(x == 0);
    }));
    CHECK(x == 2);
  }
  if (is_alone) return;
  CHECK(rondo_completion_cancelled(lost[1]) == 1);
  rondo_complete(lost[1], 0);  // Its worker is gone.
}

TEST_CASE("a run waits as long as it takes for a completion that is asked about, or after a code") {
  const bool throws = GENERATE(false, true);
  std::jthread outsider;
  std::atomic<bool> has_completed = false;
  const Outcome outcome = Chip().run([&](Orch& orch) {
    orch.submit({}, [&](Call call) {
      rondo_completion* completion = nullptr;
      rondo_kernel_defer(call, &completion);
      if (throws) rondo_completion_cancelled(completion);
      outsider = std::jthread([&, completion] {
        nap_ms(600);
        has_completed = true;
        rondo_complete(completion, 0);
      });
      if (throws) throw std::runtime_error("too late");
      return 1;
    });
  });
  CHECK_STATUS(outcome, RONDO_KERNEL_FAILED);
  CHECK(has_completed);
}

TEST_CASE("thousands of deferrals can be open at once") {
  constexpr uint32_t kCount = 6000;
  std::vector<rondo_completion*> completions(kCount);
  int64_t x = 0;
  CHECK_OK(Chip(kQueuedCore).run([&](Orch& orch) {
    orch.submit(
        {out(word(x))},
        [&](Call call) { return rondo_kernel_defer(call, &completions[call->block_index]); },
        {.blocks = kCount});
    orch.submit({inout(word(x))}, [&] { x = 1; });
    orch.settle();
    for (uint32_t block = 1; block < kCount; ++block) rondo_complete(completions[block], 0);
    orch.settle();
    CHECK(x == 0);
    rondo_complete(completions[0], 0);
  }));
  CHECK(x == 1);
}
