// rondo_malloc, rondo_copy and rondo_free.
#include "support/harness.h"

using namespace harness;

using List = std::vector<int64_t>;

TEST_CASE("rondo_malloc memory lasts across runs, and its views are stale once it is freed") {
  Chip chip;
  const rondo_tensor block = chip.malloc_words(4);
  const rondo_tensor last = element(block, 3);
  CHECK(reinterpret_cast<uintptr_t>(block.data) % RONDO_HEAP_ALIGN == 0);
  int64_t value = 40;
  const rondo_tensor host = word(value);
  REQUIRE(rondo_copy(chip, &last, &host, nullptr) == RONDO_OK);
  Graph increment(chip, {}, [&](Orch& orch) { orch.submit({inout(last)}, [&] { ++at(last); }); });
  CHECK_OK(increment.run());
  CHECK_OK(increment.run());
  REQUIRE(rondo_copy(chip, &host, &last, nullptr) == RONDO_OK);
  CHECK(value == 42);

  REQUIRE(rondo_free(chip, &last, nullptr) == RONDO_OK);
  chip.malloc_words(4);  // Likely at the same address.
  CHECK_STATUS(increment.run(), RONDO_STALE_TENSOR);
  CHECK_STATUS(Graph(chip, {}, [](Orch&) {}).run({{in(block)}}), RONDO_STALE_TENSOR);
  CHECK(rondo_copy(chip, &host, &last, nullptr) == RONDO_STALE_TENSOR);
  CHECK(rondo_copy(chip, &last, &host, nullptr) == RONDO_STALE_TENSOR);
  CHECK(rondo_free(chip, &block, nullptr) == RONDO_STALE_TENSOR);
}

TEST_CASE("rondo_copy handles strides and overlap") {
  const Chip chip;
  List x(6);
  const auto copied = [&](const rondo_tensor& to, const rondo_tensor& from) {
    std::iota(x.begin(), x.end(), 0);
    CHECK(rondo_copy(chip, &to, &from, nullptr) == RONDO_OK);
    return x;
  };
  int64_t* p = x.data();
  CHECK(copied(words(p + 1, 5), words(p, 5)) == List{0, 0, 1, 2, 3, 4});
  CHECK(copied(words(p, 5), words(p + 1, 5)) == List{1, 2, 3, 4, 5, 5});
  CHECK(copied(words(p, 6), strided(p + 5, RONDO_I64, {6}, {-1})) == List{5, 4, 3, 2, 1, 0});
  CHECK(copied(words(p, 6), strided(p + 2, RONDO_I64, {6}, {0})) == List(6, 2));
  CHECK(copied(strided(p, RONDO_I64, {3, 2}, {2, 1}), strided(p, RONDO_I64, {3, 2}, {1, 3})) ==
        List{0, 3, 1, 4, 2, 5});
  CHECK(copied(words(p, 0), words(nullptr, 0)) == List{0, 1, 2, 3, 4, 5});
}

TEST_CASE("bad memory calls are refused") {
  Chip chip;
  int64_t x[4] = {};
  const rondo_tensor host = words(x, 4);
  rondo_tensor read_only = host;
  read_only.flags = RONDO_TENSOR_READ_ONLY;
  for (const rondo_tensor& to : {words(x, 3), strided(x, RONDO_F64, {4}, {1}), read_only,
                                 strided(x, RONDO_I64, {2, 2}, {2, 1}), rondo_tensor{}}) {
    CHECK(rondo_copy(chip, &to, &host, nullptr) == RONDO_INVALID_ARGUMENT);
  }
  CHECK(rondo_free(chip, &host, nullptr) == RONDO_INVALID_ARGUMENT);

  const auto allocate = [&](uint32_t space, uint32_t dtype, int64_t count) {
    rondo_tensor block{};
    return rondo_malloc(chip, space, dtype, 1, &count, &block, nullptr);
  };
  CHECK(allocate(1, RONDO_U8, 1) == RONDO_INVALID_ARGUMENT);
  CHECK(allocate(0, 0, 1) == RONDO_INVALID_ARGUMENT);
  CHECK(allocate(0, RONDO_U8, -1) == RONDO_INVALID_ARGUMENT);
  CHECK(allocate(0, RONDO_F64, INT64_MAX) == RONDO_INVALID_ARGUMENT);
  CHECK(allocate(0, RONDO_U8, int64_t{1} << 60) == RONDO_OUT_OF_MEMORY);
  CHECK(allocate(0, RONDO_U8, 0) == RONDO_OK);

  Chip other;
  const rondo_tensor mine = chip.malloc_words(1);
  const rondo_tensor theirs = other.malloc_words(1);
  CHECK(rondo_free(chip, &theirs, nullptr) != RONDO_OK);
  CHECK(rondo_free(chip, &mine, nullptr) == RONDO_OK);
}

TEST_CASE("inside a run, malloc and copy work and free is refused") {
  Chip chip;
  std::vector<rondo_status> statuses;
  const auto attempt = [&] {
    int64_t value = 1;
    const rondo_tensor host = word(value);
    const rondo_tensor block = chip.malloc_words(1);
    statuses.push_back(rondo_copy(chip, &block, &host, nullptr));
    statuses.push_back(rondo_free(chip, &block, nullptr));
  };
  CHECK_OK(chip.run([&](Orch& orch) {
    attempt();
    orch.submit({}, attempt);
  }));
  CHECK(statuses ==
        std::vector<rondo_status>{RONDO_OK, RONDO_INVALID_STATE, RONDO_OK, RONDO_INVALID_STATE});
}

TEST_CASE("copy and free wait for the runs started before them") {
  Chip chip({.cores = GENERATE(1U, 2U)});
  const rondo_tensor block = chip.malloc_words(1);
  int64_t writes = 0;
  Graph graph(chip, {}, [&](Orch& orch) {
    orch.submit({out(block)}, [&] {
      nap_ms(5);
      at(block) = ++writes;
    });
  });
  int64_t value = 0;
  const rondo_tensor host = word(value);
  const Started first = graph.start();
  CHECK(rondo_copy(chip, &host, &block, nullptr) == RONDO_OK);
  CHECK(value == 1);
  Started second = graph.start();
  CHECK(rondo_free(chip, &block, nullptr) == RONDO_OK);
  CHECK(writes == 2);
  CHECK_OK(second.wait());
}
