// RONDO_INTO_SUM and its kin.
#include <bit>
#include <cmath>
#include <complex>
#include <span>

#include "support/harness.h"
#include "support/random.h"

using namespace harness;

namespace {

template <class T>
T& first(Call call, int index = 0) {
  return *static_cast<T*>(tensor(call, index).data);
}

// What a private view holds at first, and what the real one holds after a task has stored `given`.
template <class T>
std::pair<T, T> reduce_once(Chip& chip, uint32_t dtype, uint32_t access, T real, T given) {
  T identity{};
  CHECK_OK(chip.run([&](Orch& orch) {
    orch.submit({{strided(&real, dtype, {}, {}), access}},
                [&](Call call) { identity = std::exchange(first<T>(call), given); });
  }));
  return {identity, real};
}

template <class T>
void check_real_type(Chip& chip, uint32_t dtype) {
  using Limits = std::numeric_limits<T>;
  using Pair = std::pair<T, T>;
  const T highest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  const T lowest = Limits::has_infinity ? static_cast<T>(-highest) : Limits::lowest();
  const T other = std::is_signed_v<T> ? -5 : 5;
  INFO("dtype " << dtype);
  CHECK(reduce_once<T>(chip, dtype, RONDO_INTO_SUM, 7, other) == Pair(0, 7 + other));
  CHECK(reduce_once<T>(chip, dtype, RONDO_INTO_PRODUCT, 7, other) == Pair(1, 7 * other));
  CHECK(reduce_once<T>(chip, dtype, RONDO_INTO_MIN, 7, other) == Pair(highest, other));
  CHECK(reduce_once<T>(chip, dtype, RONDO_INTO_MAX, 7, other) == Pair(lowest, 7));
}

// Numbers of such different sizes that any other order of adding them gives other bits.
double term(uint64_t index) {
  return std::ldexp(static_cast<double>(mix(index) % 2001) - 1000.1,
                    static_cast<int>(mix(index + 1) % 60) - 30);
}

void add_to_all(Call call, int index, int64_t amount) {
  const rondo_tensor& view = tensor(call, index);
  int64_t count = 1;
  for (uint32_t dim = 0; dim < view.ndim; ++dim) count *= view.shape[dim];
  for (int64_t& value : std::span(static_cast<int64_t*>(view.data), count)) value += amount;
}

}  // namespace

TEST_CASE("every named dtype is reduced, from a private view that holds the identity") {
  Chip chip;
  check_real_type<int8_t>(chip, RONDO_I8);
  check_real_type<int16_t>(chip, RONDO_I16);
  check_real_type<int32_t>(chip, RONDO_I32);
  check_real_type<int64_t>(chip, RONDO_I64);
  check_real_type<uint8_t>(chip, RONDO_U8);
  check_real_type<uint16_t>(chip, RONDO_U16);
  check_real_type<uint32_t>(chip, RONDO_U32);
  check_real_type<uint64_t>(chip, RONDO_U64);
  check_real_type<float>(chip, RONDO_F32);
  check_real_type<double>(chip, RONDO_F64);
  CHECK(std::isnan(reduce_once<double>(chip, RONDO_F64, RONDO_INTO_MIN, 1, NAN).second));

  using Bits = std::pair<uint16_t, uint16_t>;  // 2 and 3 give 6.
  CHECK(reduce_once<uint16_t>(chip, RONDO_F16, RONDO_INTO_PRODUCT, 0x4000, 0x4200) ==
        Bits(0x3C00, 0x4600));
  CHECK(reduce_once<uint16_t>(chip, RONDO_BF16, RONDO_INTO_PRODUCT, 0x4000, 0x4040) ==
        Bits(0x3F80, 0x40C0));
  CHECK(reduce_once<uint16_t>(chip, RONDO_F16, RONDO_INTO_MAX, 0x4000, 0x4200) ==
        Bits(0xFC00, 0x4200));

  using C64 = std::complex<float>;
  using C128 = std::complex<double>;
  CHECK(reduce_once<C64>(chip, RONDO_C64, RONDO_INTO_SUM, {1, 2}, {3, 4}) ==
        std::pair(C64(0), C64(4, 6)));
  CHECK(reduce_once<C128>(chip, RONDO_C128, RONDO_INTO_PRODUCT, {1, 2}, {3, 4}) ==
        std::pair(C128(1), C128(-5, 10)));
  CHECK(reduce_once(chip, RONDO_BOOL, RONDO_INTO_SUM, true, true) == std::pair(false, true));
  CHECK(reduce_once(chip, RONDO_BOOL, RONDO_INTO_MIN, true, false) == std::pair(true, false));
}

TEST_CASE("a reduction that has no meaning is refused") {
  Chip chip;
  int64_t data[4] = {};
  const auto outcome = [&](const Use& use) {
    return chip.run([&](Orch& orch) { orch.submit({use}); });
  };
  const Outcome complex = outcome({strided(data, RONDO_C64, {1}, {1}), RONDO_INTO_MAX});
  CHECK_STATUS(complex, RONDO_UNSUPPORTED);
  CHECK_THAT(complex.message(), contains("tensors[0]") && contains("complex"));
  CHECK_STATUS(outcome(into_sum(strided(data, RONDO_F32 + 0x10000, {1}, {1}))), RONDO_UNSUPPORTED);
  for (const uint32_t access : {9, 12, 17, 20, 24, 80, 128})
    CHECK_STATUS(outcome({word(data[0]), access}), RONDO_INVALID_ARGUMENT);
  rondo_tensor fixed = word(data[0]);
  fixed.flags = RONDO_TENSOR_READ_ONLY;
  CHECK_STATUS(outcome(into_sum(fixed)), RONDO_INVALID_ARGUMENT);
  CHECK_STATUS(outcome(commute(fixed)), RONDO_INVALID_ARGUMENT);
  CHECK_STATUS(chip.run([&](Orch& orch) { orch.wait(into_sum(word(data[0]))); }),
               RONDO_INVALID_ARGUMENT);
}

TEST_CASE("a sum has the serial bits on any cores and rings, with blocks and groups") {
  const uint32_t cores = GENERATE(2, 5);
  const uint64_t window = GENERATE(4, 256);
  constexpr uint64_t kTasks = 300;
  const auto blocks_of = [](uint64_t task) -> uint32_t {
    return task % 7 == 0 ? 5 : task % 7 == 1 ? 2 : 1;
  };
  double expected = 0;
  for (uint64_t task = 0; task < kTasks; ++task) {
    for (uint32_t block = 0; block < blocks_of(task); ++block) expected += term(8 * task + block);
  }
  double sum = 0;
  const Outcome outcome =
      Chip({.cores = cores}).run(rings({window, 1024, window}), [&](Orch& orch) {
        const Uses uses{into_sum(strided(&sum, RONDO_F64, {}, {}))};
        for (uint64_t task = 0; task < kTasks; ++task) {
          const Body body = [task](Call call) {
            first<double>(call) += term(8 * task + call->block_index + call->member_index);
          };
          const rondo_task_id id =
              task % 7 == 1 ? orch.group({{uses, body, {}}, {uses, body, {}}})
                            : orch.submit(uses, body,
                                          {.blocks = blocks_of(task),
                                           .priority = static_cast<int32_t>(task % 5 / 4)});
          CHECK(id == task + 1);
        }
      });
  CHECK_OK(outcome);
  CHECK(outcome.stats.task_count == kTasks);
  CHECK(std::bit_cast<uint64_t>(sum) == std::bit_cast<uint64_t>(expected));
}

TEST_CASE("private views are packed, and are folded into strided, overlapping and empty views") {
  int64_t data[12] = {};
  CHECK_OK(Chip().run([&](Orch& orch) {
    const Uses uses{into_sum(strided(data + 1, RONDO_I64, {2, 3}, {2, 4})),
                    {strided(data + 11, RONDO_I64, {3}, {-1}), RONDO_INTO_MAX},
                    into_sum(words(data, 0)),
                    into_sum(strided(data, RONDO_I64, {4}, {0}))};
    orch.submit(uses,
                [](Call call) {
                  std::iota(&first<int64_t>(call), &first<int64_t>(call) + 6, 1);
                  (&first<int64_t>(call, 1))[1] = 50;
                  add_to_all(call, 3, 1);
                  const rondo_tensor& own = tensor(call, 0);
                  return own.strides[0] == 3 && own.strides[1] == 1 && own.flags == 0 ? 0 : 1;
                },
                {.blocks = 2});
  }));
  CHECK(std::vector(data, data + 12) ==
        std::vector<int64_t>{8, 2, 0, 8, 0, 4, 0, 10, 0, 6, 50, 12});
}

TEST_CASE("all of a task's arguments may reduce") {
  std::vector<int64_t> data(RONDO_MAX_TENSORS, 1);
  CHECK_OK(Chip().run(rings({4, 1024, 4}), [&](Orch& orch) {
    Uses uses;
    for (int64_t& value : data) uses.push_back(into_sum(word(value)));
    for (const uint32_t blocks : {1, 3}) {
      orch.submit(uses,
                  [](Call call) {
                    for (int index = 0; index < RONDO_MAX_TENSORS; ++index)
                      add_to_all(call, index, index);
                  },
                  {.blocks = blocks});
    }
  }));
  for (size_t index = 0; index < data.size(); ++index)
    CHECK(data[index] == 1 + 4 * static_cast<int64_t>(index));
}

TEST_CASE("reducing tasks run together, and what follows one waits for its fold") {
  const uint32_t scope_flags = GENERATE(0, RONDO_SCOPE_MANUAL);
  int64_t data[3] = {};
  int64_t seen = -1;
  CHECK_OK(Chip(kQueuedCore).run([&](Orch& orch) {
    orch.scope(
        [&] {
          Gate earlier = orch.hold({into_sum(words(data, 2))});
          bool later_ran = false;
          const rondo_task_id later = orch.submit({into_sum(words(data + 1, 2))}, [&](Call call) {
            add_to_all(call, 0, 5);
            later_ran = true;
          });
          orch.submit({no_dep(word(data[2]))}, [&] { seen = data[2]; }, {.after = {later}});
          orch.settle();
          CHECK((earlier.reached() && later_ran));
          CHECK((data[1] == 0 && seen == -1));
          earlier.open();
          orch.wait(in(word(data[1])));
          CHECK(data[1] == 5);
        },
        scope_flags);
  }));
  CHECK(seen == 5);
}

TEST_CASE("a task whose reducing views are all empty is still waited for") {
  int64_t value = 0;
  std::string order;
  Chip chip(kQueuedCore);
  Graph graph(chip, kStatic, [&](Orch& orch) {
    const rondo_task_id first = orch.submit({into_sum(words(&value, 0))}, [&] { order += 'a'; });
    orch.submit({}, [&] { order += 'b'; }, {.after = {first}, .priority = 1});
  });
  CHECK_OK(graph.run());
  CHECK_OK(graph.run());
  CHECK(order == "abab");
}

TEST_CASE("a failed reducing task stops its dependants, and leaves the worker as good as new") {
  Chip chip;
  int64_t sum = 0;
  bool dependant_ran = false;
  const Outcome outcome = chip.run([&](Orch& orch) {
    orch.submit({into_sum(word(sum))});
    orch.submit({into_sum(word(sum))}, [] { return 7; });
    orch.submit({in(word(sum))}, [&] { dependant_ran = true; });
  });
  CHECK_STATUS(outcome, RONDO_KERNEL_FAILED);
  CHECK((outcome.error.task == 2 && outcome.error.user_code == 7 && !dependant_ran));
  CHECK(reduce_once<int64_t>(chip, RONDO_I64, RONDO_INTO_SUM, 1, 2).second == 3);
}

TEST_CASE("private views come from bounded memory, which a warm run does not allocate") {
  constexpr int64_t kWords = 8192;
  TrackingAllocator allocator;
  std::vector<int64_t> sums(kWords);
  {
    Chip chip({.allocator = allocator.hooks()});
    Graph graph(chip, {}, [&](Orch& orch) {
      // The memory has to grow while earlier tasks have it.
      for (uint64_t task = 0; task < orch.scalar(0); ++task)
        orch.submit({into_sum(words(sums.data(), task < 3 ? 1 : kWords))},
                    [](Call call) { first<int64_t>(call) += 1; });
    });
    const rondo_call_config config = rings({1024, 1024, 1024});
    CHECK_OK(graph.run({{}, {0}}, config));
    const uint64_t before = allocator.live_bytes();
    CHECK_OK(graph.run({{}, {100}}, config));
    CHECK(allocator.peak_bytes() - before < 10 * kWords * sizeof(int64_t));
    const uint64_t requests = allocator.request_count();
    CHECK_OK(graph.run({{}, {200}}, config));
    CHECK(allocator.request_count() == requests);
    CHECK(sums[0] == 300);

    const Outcome huge = chip.run(config, [&](Orch& orch) {
      allocator.refuse(allocator.request_count(), 1000);
      orch.submit({into_sum(words(sums.data(), kWords))}, {}, {.blocks = 1000});
    });
    CHECK_STATUS(huge, RONDO_OUT_OF_MEMORY);
    CHECK_THAT(huge.message(), contains("task 1") && contains("private views"));
  }
  CHECK(allocator.balanced());
}
