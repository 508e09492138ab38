// Calls and views that cross from one worker, or one thread, into another's run.
#include <thread>

#include "support/harness.h"

using namespace harness;

namespace {

rondo_status write_to(Chip& chip, const rondo_tensor& view) {
  return chip
      .run(
          [&](Orch& orch) { orch.submit({out(view)}, [](Call call) { at(tensor(call, 0)) = 7; }); })
      .status;
}

}  // namespace

TEST_CASE("an orchestration's copy follows earlier tasks, in every run of a static graph") {
  Chip chip(kQueuedCore);
  int64_t x = 0, y = 0, next = 0;
  Graph graph(chip, kStatic, [&](Orch& orch) {
    orch.submit({out(orch.tensor(0))}, [&] { x = next; });
    orch.submit({out(orch.tensor(1))}, [&] { y = -1; });
    rondo_copy(chip, &orch.tensor(1), &orch.tensor(0), nullptr);
    orch.submit({inout(orch.tensor(1))}, [&] { y *= 10; });
  });
  for (next = 1; next < 4; ++next) {
    REQUIRE(graph.run({{inout(word(x)), inout(word(y))}}).status == RONDO_OK);
    CHECK(y == 10 * next);
  }
}

TEST_CASE("a block is live on every worker until it is freed, or its worker is gone") {
  Chip other({.cores = 1});
  Chip owner({.cores = 1});
  const rondo_tensor freed = owner.malloc_words(1);
  const rondo_tensor kept = owner.malloc_words(1);
  CHECK(write_to(other, freed) == RONDO_OK);
  CHECK(at(freed) == 7);
  Graph captures(other, kStatic, [&](Orch& orch) { orch.submit({out(freed)}); });
  CHECK(captures.run().stats.recorded == 1);
  REQUIRE(rondo_free(owner, &freed, nullptr) == RONDO_OK);
  CHECK(write_to(other, freed) == RONDO_STALE_TENSOR);
  CHECK(captures.run().status == RONDO_STALE_TENSOR);
  CHECK(write_to(other, kept) == RONDO_OK);

  owner.destroy();
  CHECK(write_to(other, kept) == RONDO_STALE_TENSOR);
  Chip successor({.cores = 1});
  successor.malloc_words(1);
  successor.malloc_words(1);
  CHECK(write_to(other, kept) == RONDO_STALE_TENSOR);
  CHECK(write_to(successor, kept) == RONDO_STALE_TENSOR);
}

TEST_CASE("a new worker never takes the tag of a live one") {
  Chip owner({.cores = 1});
  const rondo_tensor block = owner.malloc_words(1);
  // Tags are used again at once, so two rounds show what any number would.
  uint64_t tags[2];
  for (uint64_t& tag : tags) {
    Chip passing({.cores = 1});
    tag = passing.malloc_words(1).origin >> 48;
    CHECK(write_to(passing, block) == RONDO_OK);
  }
  CHECK(tags[0] == tags[1]);
  CHECK(tags[0] != block.origin >> 48);
}

TEST_CASE("a view that is edited to reach out of its block is refused") {
  Chip chip({.cores = 1});
  const int64_t count = GENERATE(8, 512, 5000);
  const bool is_heap = GENERATE(false, true);
  const auto status_with = [&](const std::function<void(rondo_tensor&)>& edit) {
    return chip
        .run([&](Orch& orch) {
          orch.alloc_words(3);
          rondo_tensor view = is_heap ? orch.alloc_words(count) : chip.malloc_words(count);
          orch.alloc_words(64);
          edit(view);
          orch.submit({out(view)});
        })
        .status;
  };
  int64_t elsewhere = 0;
  CHECK(status_with([](rondo_tensor&) {}) == RONDO_OK);
  CHECK(status_with([](rondo_tensor& view) { ++view.shape[0]; }) == RONDO_INVALID_ARGUMENT);
  CHECK(status_with([](rondo_tensor& view) { view.strides[0] = 2; }) == RONDO_INVALID_ARGUMENT);
  CHECK(status_with([](rondo_tensor& view) { view.strides[0] = -1; }) == RONDO_INVALID_ARGUMENT);
  CHECK(status_with([](rondo_tensor& view) { view.data = &at(view) - 1; }) ==
        RONDO_INVALID_ARGUMENT);
  CHECK(status_with([&](rondo_tensor& view) { view.data = &elsewhere, view.shape[0] = 1; }) ==
        RONDO_OK);
}

TEST_CASE("a kernel that submits is refused, on whichever core it runs") {
  Chip chip({.cores = 4});
  std::atomic<int> accepted = 0;
  for (int round = 0; round < 20; ++round) {
    const Outcome outcome = chip.run([&](Orch& orch) {
      rondo_orch* handle = orch;
      for (int task = 0; task < 200; ++task) {
        orch.submit({}, [&, handle] {
          const auto inner = sized<rondo_task>();
          accepted += static_cast<int>(rondo_submit(handle, &inner, nullptr) == RONDO_OK);
        });
      }
    });
    REQUIRE(outcome.status == RONDO_INVALID_STATE);
  }
  CHECK(accepted == 0);
}

TEST_CASE("runs nested across workers in a circle are refused", "[onboard]") {
  const bool is_started = GENERATE(false, true);
  Chip a, b;
  Graph innermost(a, {}, [](Orch&) {});
  std::atomic<rondo_status> inner = RONDO_PENDING;
  Graph middle(b, {}, [&](Orch& orch) {
    orch.submit({}, [&] { inner = innermost.run().status; });
    // So that the kernel runs on the other core, which is no thread of the first worker.
    while (inner == RONDO_PENDING) std::this_thread::yield();
  });
  std::unique_ptr<Started> started;
  rondo_status outer = RONDO_PENDING;
  const Outcome outcome = a.run([&](Orch& orch) {
    orch.submit({}, [&] {
      if (is_started) started.reset(new Started(middle.start()));  // NOLINT(*-make-unique)
      outer = is_started ? started->wait().status : middle.run().status;
    });
  });
  CHECK(outcome.status == RONDO_OK);
  if (is_started) CHECK(started->wait().status == RONDO_OK);
  // The wait that closes the circle is refused. A started run may get there before its own wait.
  if (is_started && inner == RONDO_OK) {
    CHECK(outer == RONDO_INVALID_STATE);
  } else {
    CHECK(inner == RONDO_INVALID_STATE);
    CHECK(outer == RONDO_OK);
  }
}

TEST_CASE("several kernels of one worker may run on another", "[onboard]") {
  Chip outer({.cores = 3}), inner;
  std::atomic<int> count = 0;
  Graph library(inner, {}, [&](Orch&) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    ++count;
  });
  CHECK(outer
            .run([&](Orch& orch) {
              for (int task = 0; task < 30; ++task)
                orch.submit({}, [&] { return library.run().status; });
            })
            .status == RONDO_OK);
  CHECK(count == 30);
}

TEST_CASE("a copy and a free from a deferred task's thread end", "[onboard]") {
  Chip chip;
  const rondo_tensor block = chip.malloc_words(1);
  rondo_status freed = RONDO_PENDING;
  int64_t x = 1, y = 0;
  rondo_error error{};
  std::thread outsider;
  const Outcome outcome = chip.run([&](Orch& orch) {
    orch.submit({}, [&](Call call) {
      rondo_completion* completion = nullptr;
      rondo_kernel_defer(call, &completion);
      outsider = std::thread([&, completion] {
        const rondo_tensor to = word(y), from = word(x);
        std::thread second([&] { freed = rondo_free(chip, &block, nullptr); });
        rondo_copy(chip, &to, &from, &error);
        second.join();
        rondo_complete(completion, 0);
      });
    });
  });
  outsider.join();
  CHECK(outcome.status == RONDO_OK);
  CHECK(error.status == RONDO_INVALID_STATE);
  CHECK_THAT(error.message, contains("deferred task"));
  CHECK(y == 0);
  CHECK(freed == RONDO_OK);
  CHECK(write_to(chip, block) == RONDO_STALE_TENSOR);
}

TEST_CASE("rings that are refused memory give back what they took") {
  TrackingAllocator memory;
  Chip chip({.cores = 1, .allocator = memory.hooks()});
  Graph graph(chip, {}, [](Orch& orch) { orch.submit(); });
  const uint64_t before = memory.live_bytes();
  const uint64_t granted = GENERATE(4, 14, 25);
  memory.refuse(memory.request_count() + granted, 1);
  REQUIRE(graph.run().status == RONDO_OUT_OF_MEMORY);
  CHECK(memory.live_bytes() == before);
  CHECK(graph.run({}, rings({4, 1024, 4})).status == RONDO_OK);
}
