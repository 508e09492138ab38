// rondo_release, and guarantee 4 where blocks end in any order.
#include "support/harness.h"
#include "support/random.h"

using namespace harness;

namespace {

constexpr int64_t kHeapBytes = 4096;
const rondo_call_config kHeaps = rings({.heap = kHeapBytes});

// A block that one task fills, and that a late one checks just before its end.
class CheckedBlock {
 public:
  CheckedBlock(Orch& orch, int64_t words, int64_t value)
      : view_(orch.alloc_words(words)), value_(value) {
    orch.submit({out(view_)}, [*this] { std::fill_n(&at(view_), view_.shape[0], value_); });
  }

  // The task is given only the last word, which must keep the whole block.
  void check(Orch& orch) const {
    orch.submit(
        {in(element(view_, view_.shape[0] - 1))},
        [*this] {
          return std::count(&at(view_), &at(view_) + view_.shape[0], value_) == view_.shape[0] ? 0
                                                                                               : 1;
        },
        {.priority = -1});
  }
  void release(Orch& orch) const {
    check(orch);
    const rondo_tensor part = element(view_, view_.shape[0] / 2);
    rondo_release(orch, &part);
  }
  int64_t bytes() const { return (view_.shape[0] + 7) / 8 * 64; }

 private:
  rondo_tensor view_;
  int64_t value_;
};

void at_depth(Orch& orch, int depth, const std::function<void()>& inside) {
  if (depth == 0) return inside();
  orch.scope([&] { at_depth(orch, depth - 1, inside); });
}

}  // namespace

TEST_CASE("a window slides over a long stream in a fixed heap, whatever the order of releases") {
  const uint32_t cores = GENERATE(1, 3);
  const int depth = GENERATE(0, 1, 4);
  TrackingAllocator allocator;
  Chip chip({.cores = cores, .flags = RONDO_WORKER_NO_INLINE, .allocator = allocator.hooks()});
  Graph graph(chip, {}, [&](Orch& orch) {
    Random random(depth);
    if (depth != 0) at_depth(orch, depth, [&] { CheckedBlock(orch, 100, -1).check(orch); });
    at_depth(orch, depth, [&] {
      std::vector<CheckedBlock> window;
      int64_t held = 0;
      for (int step = 0; step < 600; ++step) {
        const int64_t count =
            orch.scalar(0) != 0 ? random.between(1, step % 10 == 0 ? 400 : 24) : 64;
        while (held + count * 8 > kHeapBytes) {
          const auto chosen = window.begin() + random.between(0, std::ssize(window) - 1);
          chosen->release(orch);
          held -= chosen->bytes();
          window.erase(chosen);
        }
        held += window.emplace_back(orch, count, step).bytes();
      }
    });
  });
  const Outcome outcome = graph.run({{}, {0}}, kHeaps);
  CHECK_OK(outcome);
  CHECK(outcome.stats.peak.ring_heap[std::min(depth, 3)] == kHeapBytes);
  const uint64_t requests = allocator.request_count();
  CHECK_OK(graph.run({{}, {0}}, kHeaps));
  CHECK(allocator.request_count() == requests);
  CHECK_OK(graph.run({{}, {1}}, kHeaps));
}

TEST_CASE("released bytes stop counting at once, also for inner scopes of the same ring") {
  Chip chip(kQueuedCore);
  const auto with_last_request = [&](int64_t bytes) {
    return chip.run(kHeaps, [&](Orch& orch) {
      at_depth(orch, 3, [&] {
        const rondo_tensor outer = orch.alloc_bytes(2000);
        orch.alloc_bytes(1024);
        const Gate user = orch.hold({out(outer)});
        orch.scope([&] {
          orch.alloc_bytes(1024);
          CHECK(rondo_release(orch, &outer) == RONDO_OK);
          orch.alloc_bytes(512);
        });
        orch.alloc_bytes(bytes);
      });
    });
  };
  CHECK_OK(with_last_request(3072));
  const Outcome refused = with_last_request(3073);
  CHECK_STATUS(refused, RONDO_HEAP_EXHAUSTED);
  CHECK_THAT(refused.message(), contains("hold 1024") && contains("ring_heap[3]"));
}

TEST_CASE("what the rule admits is granted, however the live blocks are scattered") {
  constexpr int64_t kBytes = 1 << 16;
  TrackingAllocator allocator;
  CHECK_OK(Chip({.allocator = allocator.hooks()}).run(rings({.heap = kBytes}), [&](Orch& orch) {
    std::vector<CheckedBlock> kept;
    int64_t held = 0;
    // Each round leaves gaps that are too small for the next.
    for (int64_t words = 8; words <= 2048; words *= 4) {
      std::vector<CheckedBlock> round;
      for (; held + words * 8 <= kBytes; held += words * 8) round.emplace_back(orch, words, held);
      for (size_t index = 0; index < round.size(); ++index) {
        if (index % 4 == 0) {
          kept.push_back(round[index]);
        } else {
          round[index].release(orch);
          held -= words * 8;
        }
      }
    }
    for (const CheckedBlock& block : kept) block.release(orch);
    CheckedBlock(orch, kBytes / 8, 1).check(orch);
  }));
  CHECK(allocator.balanced());
}

TEST_CASE("a released block's views are stale, even once another block has its bytes") {
  const int earlier_releases = GENERATE(0, 3);
  const int later_blocks = GENERATE(0, 1, 2, 3, 4);
  Chip chip;
  const auto using_it = [&](const std::function<void(Orch&, const rondo_tensor&)>& use) {
    return chip.run(kHeaps, [&](Orch& orch) {
      const auto churn = [&](int count) {
        for (int index = 0; index < count; ++index) CheckedBlock(orch, 256, 0).release(orch);
      };
      churn(earlier_releases);
      const rondo_tensor block = orch.alloc_words(256);
      CHECK(rondo_release(orch, &block) == RONDO_OK);
      churn(later_blocks);
      orch.submit({out(orch.alloc_words(256))});
      CHECK(orch.status() == RONDO_OK);
      use(orch, element(block, 9));
    });
  };
  const Outcome submitted =
      using_it([](Orch& orch, const rondo_tensor& view) { orch.submit({in(view)}); });
  CHECK_STATUS(submitted, RONDO_STALE_TENSOR);
  CHECK_THAT(submitted.message(), contains("rondo_release"));
  CHECK_STATUS(using_it([](Orch& orch, const rondo_tensor& view) { orch.wait(in(view)); }),
               RONDO_STALE_TENSOR);
  CHECK_STATUS(using_it([](Orch& orch, const rondo_tensor& view) { rondo_release(orch, &view); }),
               RONDO_STALE_TENSOR);
}

TEST_CASE("after a release, other blocks keep their bounds and end with their scopes") {
  Chip chip;
  const int depth = GENERATE(1, 4);
  const auto using_it = [&](bool is_earlier, bool has_ended, int64_t length) {
    return chip
        .run(kHeaps,
             [&](Orch& orch) {
               rondo_tensor view{};
               at_depth(orch, depth, [&] {
                 const rondo_tensor earlier = orch.alloc_words(8);
                 CheckedBlock(orch, 8, 0).release(orch);
                 view = is_earlier ? earlier : orch.alloc_words(8);
                 view.shape[0] = length;
                 if (!has_ended) orch.submit({out(view)});
               });
               if (has_ended) at_depth(orch, depth, [&] { orch.submit({out(view)}); });
             })
        .status;
  };
  for (const bool is_earlier : {false, true}) {
    CHECK(using_it(is_earlier, false, 8) == RONDO_OK);
    CHECK(using_it(is_earlier, false, 9) == RONDO_INVALID_ARGUMENT);
    CHECK(using_it(is_earlier, true, 8) == RONDO_STALE_TENSOR);
  }
}

TEST_CASE("rondo_release takes only rondo_alloc memory, and nothing for an empty view") {
  Chip chip;
  int64_t own = 0;
  for (const rondo_tensor& view : {word(own), chip.malloc_words(1), rondo_tensor{}}) {
    const Outcome outcome = chip.run([&](Orch& orch) { rondo_release(orch, &view); });
    CHECK_STATUS(outcome, RONDO_INVALID_ARGUMENT);
    CHECK_THAT(outcome.message(), contains("rondo_release"));
  }
  CHECK_STATUS(chip.run([](Orch& orch) { rondo_release(orch, nullptr); }), RONDO_INVALID_ARGUMENT);
  CHECK(rondo_release(nullptr, nullptr) == RONDO_INVALID_ARGUMENT);
  CHECK_OK(chip.run([](Orch& orch) {
    const rondo_tensor empty = orch.alloc_bytes(0);
    const CheckedBlock next(orch, 8, 1);
    rondo_release(orch, &empty);
    next.release(orch);
    orch.submit({out(orch.alloc_bytes(0))});
  }));
}
