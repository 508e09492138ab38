// Waits that nothing would end. Each takes seconds to tell from a slow one, so a test has all its
// cases in progress at once.
#include <future>
#include <list>
#include <optional>

#include "support/harness.h"

using namespace harness;

namespace {

constexpr uint32_t kFlags[] = {0, RONDO_CALLABLE_CONCURRENT};

struct Expected {
  std::string name;
  std::future<rondo_status> answer;
  rondo_status status;
};

enum class Ending { kCode, kTimeout, kCancel };

// The status of a run whose task nobody ever ends, or RONDO_OK if the worker is of no use after it.
rondo_status abandon(uint32_t cores, uint32_t flags, Ending ending, bool polls) {
  Chip chip({.cores = cores});
  Token token;
  rondo_call_config config = token.config();
  rondo_completion* lost = nullptr;
  Graph graph(chip, {.flags = flags}, [&](Orch& orch) {
    if (orch.args().scalar_count != 0) return;
    orch.submit({}, [&](Call call) {
      if (polls)
        rondo_kernel_poll(
            call, [](void*) -> rondo_status { return RONDO_PENDING; }, nullptr);
      if (!polls) rondo_kernel_defer(call, &lost);
      if (ending == Ending::kCancel) token.trigger();
      return ending == Ending::kCode ? 1 : 0;
    });
  });
  if (ending == Ending::kTimeout) config.timeout_ms = 300;
  const rondo_status status = graph.run({}, ending == Ending::kCode ? rings() : config).status;
  rondo_complete(lost, 7);
  return graph.run({{}, {1}}).status == RONDO_OK ? status : rondo_status{RONDO_OK};
}

// The status of a run whose test never ends, since the task that it waits for has failed.
rondo_status poll_in_vain() {
  return Chip({.cores = 1})
      .run([](Orch& orch) {
        orch.submit({}, [](Call call) {
          return rondo_kernel_poll(
              call, [](void*) -> rondo_status { return RONDO_PENDING; }, nullptr);
        });
        orch.submit({}, [] { return 1; });
      })
      .status;
}

using Wait = std::function<rondo_status(Chip&, Graph&, rondo_run*)>;

// What `wait` answers on the thread that is to complete the run's task.
rondo_status wait_before_completing(uint32_t flags, bool asks, const Wait& wait) {
  Chip chip;
  std::atomic<rondo_completion*> completion = nullptr;
  Graph graph(chip, {.flags = flags}, [&](Orch& orch) {
    orch.submit({}, [&](Call call) {
      rondo_completion* own = nullptr;
      rondo_kernel_defer(call, &own);
      completion = own;
    });
  });
  rondo_run* run = nullptr;
  rondo_run_start(graph, nullptr, nullptr, &run, nullptr);
  rondo_status answer = RONDO_PENDING;
  std::jthread([&] {
    eventually([&] { return completion != nullptr; });
    if (asks) rondo_completion_cancelled(completion);
    answer = wait(chip, graph, run);
    rondo_complete(completion, 0);
  }).join();
  const rondo_status status = rondo_run_wait(run, UINT64_MAX, nullptr, nullptr);
  rondo_run_release(run);
  return status == RONDO_OK ? answer : status;
}

// The status of a run whose completion comes after any grace, to a thread that may wait for it.
rondo_status complete_late(bool times_out) {
  Chip chip;
  std::jthread outsider;
  std::atomic<bool> has_completed = false;
  Graph graph(chip, {}, [&](Orch& orch) {
    orch.submit({}, [&](Call call) {
      rondo_completion* completion = nullptr;
      rondo_kernel_defer(call, &completion);
      if (times_out) rondo_completion_cancelled(completion);
      outsider = std::jthread([&, completion] {
        nap_ms(5400);
        has_completed = true;
        rondo_complete(completion, 0);
      });
    });
  });
  rondo_call_config config = rings();
  config.timeout_ms = times_out ? 1000 : 0;
  const rondo_status status = graph.start({}, config).wait().status;
  return has_completed ? status : rondo_status{RONDO_PENDING};
}

// The status of a run that is cancelled while an inner run uses its open task's views for longer
// than any grace, or RONDO_PENDING if it ends first.
rondo_status lend_to_inner_run(uint32_t flags, bool polls) {
  Chip chip;
  Token token;
  std::atomic<bool> has_written = false;
  Graph library(chip, {.flags = RONDO_CALLABLE_CONCURRENT}, [&](Orch& orch) {
    token.trigger();
    nap_ms(2600);
    at(orch.tensor(0)) = 1;
    has_written = true;
  });
  std::optional<Started> inner;
  Graph outer(chip, {.flags = flags}, [&](Orch& orch) {
    orch.submit({out(orch.alloc_words(1))}, [&](Call call) {
      rondo_completion* lost = nullptr;
      if (polls)
        rondo_kernel_poll(
            call, [](void*) -> rondo_status { return RONDO_PENDING; }, nullptr);
      if (!polls) rondo_kernel_defer(call, &lost);
      inner.emplace(library, Arguments({out(tensor(call, 0))}), rings());
    });
  });
  const rondo_status status = outer.run({}, token.config()).status;
  return has_written ? status : rondo_status{RONDO_PENDING};
}

// The status of a run that waits for a slow one, by a conflict or for room, on a thread that has
// asked about the completion of a third.
rondo_status wait_beside_deferral(bool conflicts) {
  Chip chip({.runs = conflicts ? 3U : 2U});
  std::atomic<rondo_completion*> completion = nullptr;
  Graph deferring(chip, {.flags = RONDO_CALLABLE_CONCURRENT}, [&](Orch& orch) {
    orch.submit({}, [&](Call call) {
      rondo_completion* own = nullptr;
      rondo_kernel_defer(call, &own);
      completion = own;
    });
  });
  Graph napping(chip, {.flags = RONDO_CALLABLE_CONCURRENT},
                [](Orch& orch) { nap_ms(static_cast<int>(orch.scalar(0))); });
  int64_t x = 0, y = 0;
  Started open = deferring.start();
  eventually([&] { return completion != nullptr; });
  rondo_completion_cancelled(completion);
  Started slow = napping.start({{inout(word(x))}, {2600}});
  const rondo_status status = napping.run({{inout(word(conflicts ? x : y))}, {0}}).status;
  rondo_complete(completion, 0);
  return status;
}

}  // namespace

TEST_CASE("a wait that nothing would end is ended or refused, and a slow one is left alone") {
  std::list<Expected> cases;
  const auto expect = [&](std::string name, rondo_status status, auto call, auto... arguments) {
    cases.push_back({std::move(name), std::async(std::launch::async, call, arguments...), status});
  };
  for (const uint32_t flags : kFlags) {
    for (const bool polls : {false, true}) {
      expect("a code", RONDO_KERNEL_FAILED, abandon, 2, flags, Ending::kCode, polls);
      expect("a timeout", RONDO_TIMED_OUT, abandon, 2, flags, Ending::kTimeout, polls);
      expect("a cancel", RONDO_CANCELLED, abandon, 1, flags, Ending::kCancel, polls);
      expect("an inner run", RONDO_CANCELLED, lend_to_inner_run, flags, polls);
    }
    const auto on_its_thread = [&](const char* name, rondo_status status, bool asks, Wait wait) {
      expect(name, status, wait_before_completing, flags, asks, std::move(wait));
    };
    on_its_thread("run_wait", RONDO_INVALID_STATE, false, [](Chip&, Graph&, rondo_run* run) {
      return rondo_run_wait(run, UINT64_MAX, nullptr, nullptr);
    });
    on_its_thread("worker_wait", RONDO_INVALID_STATE, false, [](Chip& chip, Graph&, rondo_run*) {
      return rondo_worker_wait(chip, UINT64_MAX, nullptr);
    });
    on_its_thread("destroy", RONDO_INVALID_STATE, false,
                  [](Chip& chip, Graph&, rondo_run*) { return rondo_worker_destroy(chip); });
    on_its_thread("a run", RONDO_INVALID_STATE, true,
                  [](Chip& chip, Graph&, rondo_run*) { return chip.run([](Orch&) {}).status; });
    on_its_thread("unbind and free", RONDO_OK, false, [](Chip& chip, Graph& graph, rondo_run*) {
      const rondo_tensor block = chip.malloc_words(1);
      graph.unbind();
      return rondo_free(chip, &block, nullptr);
    });
  }
  expect("another task's failure", RONDO_KERNEL_FAILED, poll_in_vain);
  for (const bool conflicts : {false, true})
    expect("another run's deferral", RONDO_OK, wait_beside_deferral, conflicts);
  expect("a slow completion", RONDO_OK, complete_late, false);
  expect("one that was asked about", RONDO_TIMED_OUT, complete_late, true);
  for (Expected& one : cases) {
    INFO(one.name);
    CHECK(one.answer.get() == one.status);
  }
}
