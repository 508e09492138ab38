// Nested tasks together with commuting, barriers, reductions and releases.
#include "support/harness.h"
#include "support/nest.h"

using namespace harness;

TEST_CASE("a commuting task lets the next one in however its last child ends") {
  enum Ending { kPolled, kAsGang };
  const Ending ending = GENERATE(kPolled, kAsGang);
  const uint32_t cores = GENERATE(1U, 2U);
  Nest nest;
  int64_t x = 0;
  const Body child = [&](Call call) {
    if (call->block_index == 0) ++x;
    const rondo_poll_fn is_over = [](void* /*context*/) -> rondo_status { return RONDO_OK; };
    return ending == kPolled ? rondo_kernel_poll(call, is_over, nullptr) : RONDO_OK;
  };
  const TaskOptions as_gang{.blocks = cores, .flags = RONDO_TASK_SYNC_START};
  CHECK_OK(Chip({.cores = cores}).run([&](Orch& orch) {
    for (int task = 0; task < 5; ++task) {
      orch.submit({{word(x), RONDO_COMMUTE}}, [&](Call call) {
        nest.orch(call).submit({inout(word(x))}, child,
                               ending == kAsGang ? as_gang : TaskOptions{});
      });
    }
  }));
  CHECK(x == 5);
}

TEST_CASE("a block waits for tasks that need the cores of those at its barrier") {
  const bool is_gang = GENERATE(false, true);
  const TaskOptions on_both{.blocks = 2, .flags = RONDO_TASK_SYNC_START};
  Nest nest;
  std::atomic<int> calls = 0;
  std::array<int, 2> seen{};
  CHECK_OK(Chip({.cores = 2, .cubes = 2}).run([&](Orch& orch) {
    const Body block = [&](Call call) {
      for (uint32_t round = 0; round < 4; ++round) {
        if (call->block_index == round % 2) {
          const Body count = [&](Call child) {
            ++calls;
            if (is_gang) rondo_kernel_barrier(child);
          };
          nest.orch(call).submit(
              {}, count, is_gang ? on_both : TaskOptions{.blocks = 2, .targets = {1 - call->cube}});
          rondo_kernel_wait(call);
        }
        rondo_kernel_barrier(call);
      }
      seen.at(call->block_index) = calls;
    };
    orch.submit({}, block, on_both);
  }));
  CHECK(seen == std::array{8, 8});
}

TEST_CASE("a kernel's reductions run together though they are larger than the heap", "[onboard]") {
  Nest nest;
  Meeting meeting(3);
  std::vector<int64_t> sums(4096);
  const rondo_tensor all = words(sums.data(), 4096);
  CHECK_OK(Chip({.cores = 3, .flags = RONDO_WORKER_NO_INLINE})
               .run(rings({.heap = 1024}), [&](Orch& orch) {
                 orch.submit({inout(all)}, [&](Call call) {
                   Orch own = nest.orch(call);
                   for (int task = 0; task < 3; ++task) {
                     own.submit({{all, RONDO_INTO_SUM}}, [&](Call child) {
                       at(tensor(child, 0), 4095) = 2;
                       meeting.attend();
                     });
                   }
                 });
               }));
  CHECK(meeting.met());
  CHECK(sums.back() == 6);
}

TEST_CASE("an empty view of a kernel's block releases nothing") {
  Nest nest;
  int64_t x = 0;
  CHECK_OK(Chip().run([&](Orch& orch) {
    orch.submit({out(word(x))}, [&](Call call) {
      Orch own = nest.orch(call);
      const rondo_tensor block = own.alloc_words(4);
      rondo_tensor none;
      rondo_tensor_slice(&none, &block, 0, 2, 2, 1);
      rondo_release(own, &none);
      own.submit({out(block), out(word(x))}, [&] { x = 1; });
    });
  }));
  CHECK(x == 1);
}

TEST_CASE("a warm run's kernels may hold twice the memory, and not allocate", "[onboard]") {
  constexpr int64_t kBlockBytes = 64 << 10;
  const int count = GENERATE(31, 63);
  TrackingAllocator allocator;
  Nest nest;
  int wanted = count;
  Chip chip({.cores = 1, .allocator = allocator.hooks()});
  Graph graph(chip, {}, [&](Orch& orch) {
    orch.submit({}, [&](Call call) {
      Orch own = nest.orch(call);
      for (int block = 0; block < wanted; ++block) own.alloc_bytes(kBlockBytes);
    });
  });
  const rondo_call_config config = rings({.heap = 16 << 20});
  CHECK_OK(graph.run({}, config));
  const uint64_t requests = allocator.request_count();
  wanted = 2 * count;
  CHECK_OK(graph.run({}, config));
  CHECK(allocator.request_count() == requests);
}
