// Guarantee 4: rondo_alloc, and views that outlive their scope.
#include "support/harness.h"

using namespace harness;

namespace {

const rondo_call_config kSmallHeaps = rings({.heap = 4096});

// Has one task fill the block, and a late one count it if it is still intact.
void fill_and_check(Orch& orch, const rondo_tensor& block, int64_t value,
                    std::atomic<int>& intact) {
  orch.submit({out(block)}, [=] { std::fill_n(&at(block), block.shape[0], value); });
  orch.submit({in(block)},
              [=, &intact] {
                const int64_t* first = &at(block);
                if (std::count(first, first + block.shape[0], value) == block.shape[0]) ++intact;
              },
              {.priority = -1});
}

}  // namespace

TEST_CASE("rondo_alloc gives aligned row-major memory") {
  CHECK_OK(Chip().run([](Orch& orch) {
    orch.alloc_bytes(1);
    const int64_t shape[] = {3, 5};
    rondo_tensor block{};
    CHECK(rondo_alloc(orch, RONDO_F32, 2, shape, &block) == RONDO_OK);
    CHECK(reinterpret_cast<uintptr_t>(block.data) % RONDO_HEAP_ALIGN == 0);
    CHECK((block.dtype == RONDO_F32 && block.ndim == 2 && block.shape[1] == 5));
    CHECK((block.strides[0] == 5 && block.strides[1] == 1 && block.origin != 0));
    orch.submit({out(orch.alloc_bytes(0))});
  }));
}

TEST_CASE("the heap refuses exactly when the aligned bytes of open scopes would exceed it") {
  Chip chip;
  const auto in_one_scope = [&](const std::vector<int64_t>& requests) {
    return chip.run(kSmallHeaps, [&](Orch& orch) {
      orch.alloc_bytes(4096);  // Ring 0 does not count against ring 1.
      orch.scope([&] {
        for (const int64_t bytes : requests) orch.alloc_bytes(bytes);
      });
    });
  };
  CHECK_OK(in_one_scope({4096}));
  CHECK_OK(in_one_scope({1, 4032}));
  CHECK_OK(in_one_scope(std::vector<int64_t>(64, 1)));
  CHECK_STATUS(in_one_scope({4097}), RONDO_HEAP_EXHAUSTED);
  CHECK_STATUS(in_one_scope({1, 4033}), RONDO_HEAP_EXHAUSTED);
  CHECK_STATUS(in_one_scope(std::vector<int64_t>(65, 1)), RONDO_HEAP_EXHAUSTED);
  CHECK_THAT(in_one_scope({1280, 3200}).message(),
             contains("ring_heap[1]") && contains("1280") && contains("3200"));
}

TEST_CASE("the refusal does not wait for unfinished tasks") {
  const Outcome outcome = Chip().run(kSmallHeaps, [](Orch& orch) {
    const Gate gate = orch.hold({out(orch.alloc_bytes(4000))});
    orch.alloc_bytes(4000);
    CHECK(orch.status() == RONDO_HEAP_EXHAUSTED);
  });
  CHECK_STATUS(outcome, RONDO_HEAP_EXHAUSTED);
}

TEST_CASE("after any ended scopes the whole heap is there again, and no block is reused early") {
  const uint32_t cores = GENERATE(1, 3);
  std::atomic<int> intact = 0;
  CHECK_OK(
      Chip({.cores = cores, .flags = RONDO_WORKER_NO_INLINE}).run(kSmallHeaps, [&](Orch& orch) {
        for (int i = 0; i < 200; ++i) {
          const int64_t count = i % 3 == 2 ? 512 : 1 + i * 37 % 512;
          orch.scope([&] { fill_and_check(orch, orch.alloc_words(count), i, intact); });
        }
      }));
  CHECK(intact == 200);
}

TEST_CASE("scopes deeper than 3 share the last heap, and ended ones give their bytes back") {
  const int64_t last_words = GENERATE(256, 257);
  std::atomic<int> intact = 0;
  const Outcome outcome = Chip(kQueuedCore).run(kSmallHeaps, [&](Orch& orch) {
    for (int depth = 1; depth <= 3; ++depth) rondo_scope_begin(orch, 0);
    const rondo_tensor outer = orch.alloc_words(128);
    orch.submit({out(outer)}, [=] { at(outer, 127) = -1; });
    for (int i = 0; i < 50; ++i) {
      orch.scope([&] {
        fill_and_check(orch, orch.alloc_words(128), i, intact);
        orch.scope([&] { fill_and_check(orch, orch.alloc_words(256), 100 + i, intact); });
        fill_and_check(orch, orch.alloc_words(200), 200 + i, intact);
      });
    }
    CHECK(orch.wait(in(outer)) == RONDO_OK);
    CHECK(at(outer, 127) == -1);
    orch.alloc_words(128);
    orch.scope([&] { orch.alloc_words(last_words); });
  });
  if (last_words == 256) {
    CHECK_OK(outcome);
    CHECK(intact == 150);
  } else {
    CHECK(outcome.status == RONDO_HEAP_EXHAUSTED);
    CHECK_THAT(outcome.message(), contains("ring_heap[3]"));
  }
}

TEST_CASE("a block lives until the last task that was given it, even without a dependency") {
  const bool from_nested_scope = GENERATE(false, true);
  int64_t seen = 0;
  CHECK_OK(Chip(kQueuedCore).run(kSmallHeaps, [&](Orch& orch) {
    orch.scope([&] {
      const rondo_tensor block = orch.alloc_words(512);
      at(block, 9) = 42;
      if (from_nested_scope) rondo_scope_begin(orch, 0);
      orch.submit({no_dep(element(block, 9))}, [&, block] { seen = at(block, 9); },
                  {.priority = -1});
      if (from_nested_scope) rondo_scope_end(orch);
    });
    for (int i = 0; i < 8; ++i) {
      orch.scope([&] { std::fill_n(&at(orch.alloc_words(512)), 512, 0); });
    }
  }));
  CHECK(seen == 42);
}

TEST_CASE("a view used after its scope has ended is stale") {
  const int depth = GENERATE(0, 4);
  const int later_scopes = GENERATE(0, 1, 300);
  const uint32_t access = GENERATE(as<uint32_t>(), RONDO_IN, RONDO_NO_DEP);
  bool ran = false;
  const Outcome outcome = Chip().run(kSmallHeaps, [&](Orch& orch) {
    for (int i = 0; i < depth; ++i) rondo_scope_begin(orch, 0);
    rondo_tensor escaped{};
    orch.scope([&] {
      escaped = element(orch.alloc_words(512), 3);
      orch.submit({out(escaped)});
    });
    for (int i = 0; i < later_scopes; ++i) {
      orch.scope([&] { orch.submit({out(element(orch.alloc_words(512), 3))}); });
    }
    if (later_scopes > 0) rondo_scope_begin(orch, 0);
    orch.submit({{escaped, access}}, [&] { ran = true; });
  });
  CHECK_STATUS(outcome, RONDO_STALE_TENSOR);
  CHECK_FALSE(ran);
}

TEST_CASE("a heap view is stale in the next run") {
  Chip chip;
  rondo_tensor escaped{};
  CHECK_OK(chip.run([&](Orch& orch) { escaped = orch.alloc_words(1); }));
  const auto after_alloc = [&](const Script& use) {
    return chip.run([&](Orch& orch) {
      orch.alloc_words(1);
      use(orch);
    });
  };
  CHECK_STATUS(after_alloc([&](Orch& orch) { orch.submit({in(escaped)}); }), RONDO_STALE_TENSOR);
  CHECK_STATUS(after_alloc([&](Orch& orch) { orch.wait(in(escaped)); }), RONDO_STALE_TENSOR);
  CHECK_STATUS(Graph(chip, {}, [](Orch&) {}).run({{in(escaped)}}), RONDO_STALE_TENSOR);
}

TEST_CASE("a view of a block's last word keeps all of the block") {
  Chip chip(kQueuedCore);
  int64_t seen = 0;
  Graph graph(chip, kStatic, [&](Orch& orch) {
    orch.scope([&] {
      const rondo_tensor block = orch.alloc_words(128);
      orch.submit({out(block)}, [](Call call) { at(tensor(call, 0)) = 5; });
      orch.submit({in(element(block, 127))}, [&](Call call) { seen = at(tensor(call, 0), -127); },
                  {.priority = -1});
    });
    for (int scope = 0; scope < 4; ++scope) {
      orch.scope([&] {
        orch.submit({out(orch.alloc_words(64))}, [](Call call) { at(tensor(call, 0)) = 9; });
      });
    }
  });
  for (const uint32_t replayed : {0, 1}) {
    seen = 0;
    CHECK(graph.run({}, rings({.heap = 1024})).stats.replayed == replayed);
    CHECK(seen == 5);
  }
}

TEST_CASE("rondo_copy in an orchestration refuses a view whose scope has ended") {
  Chip chip;
  int64_t value = 1;
  rondo_status status = RONDO_OK;
  CHECK_OK(chip.run([&](Orch& orch) {
    rondo_tensor escaped{};
    orch.scope([&] { escaped = orch.alloc_words(1); });
    const rondo_tensor from = word(value);
    status = rondo_copy(chip, &escaped, &from, nullptr);
  }));
  CHECK(status == RONDO_STALE_TENSOR);
}
