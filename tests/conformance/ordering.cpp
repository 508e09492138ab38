// Guarantees 1 and 2: which tasks wait for which.
#include "support/harness.h"

using namespace harness;

namespace {

// Whether a task that uses `second` waits for an unfinished one that uses `first`.
bool ordered(const Use& first, const Use& second) {
  bool ran = false;
  bool overtook = false;
  CHECK_OK(Chip(kQueuedCore).run([&](Orch& orch) {
    const Gate gate = orch.hold({first});
    orch.submit({second}, [&] { ran = true; });
    orch.settle();
    overtook = ran;
  }));
  CHECK(ran);
  return !overtook;
}

}  // namespace

TEST_CASE("two uses of a view are ordered unless both only read") {
  const uint32_t first = GENERATE(as<uint32_t>(), RONDO_IN, RONDO_OUT, RONDO_INOUT);
  const uint32_t second = GENERATE(as<uint32_t>(), RONDO_IN, RONDO_OUT, RONDO_INOUT);
  CAPTURE(first, second);
  int64_t x[6];
  const bool conflict = first != RONDO_IN || second != RONDO_IN;
  CHECK(ordered({words(x, 6), first}, {words(x, 6), second}) == conflict);
  CHECK(ordered({words(x, 4), first}, {words(x + 3, 3), second}) == conflict);
  CHECK_FALSE(ordered({words(x, 3), first}, {words(x + 3, 3), second}));
  CHECK_FALSE(ordered({words(x, 6), first | RONDO_NO_DEP}, {words(x, 6), second}));
  CHECK_FALSE(ordered({words(x, 6), first}, {words(x, 6), second | RONDO_NO_DEP}));
  CHECK_FALSE(ordered({words(x, 6), first}, {words(x + 2, 0), second}));
  CHECK_FALSE(ordered({words(x, 0), first}, {words(x, 0), second}));
}

TEST_CASE("one shared byte orders views of any dtype and shape") {
  int64_t x[8];
  auto* bytes = reinterpret_cast<unsigned char*>(x);
  CHECK(ordered(out(words(x, 2)), in(strided(bytes + 15, RONDO_U8, {}, {}))));
  CHECK_FALSE(ordered(out(words(x, 2)), in(strided(bytes + 16, RONDO_U8, {}, {}))));
  CHECK(ordered(in(strided(x + 7, RONDO_I64, {8}, {-1})), out(strided(x, RONDO_F16, {1}, {1}))));
  CHECK(ordered(in(strided(x + 2, RONDO_I64, {100}, {0})), out(word(x[2]))));
  CHECK_FALSE(ordered(in(strided(x + 2, RONDO_I64, {100}, {0})), out(word(x[3]))));
}

TEST_CASE("interleaved parts of one array are not ordered") {
  float grid[12][12];
  const auto part = [&](int row, int column, Extents shape, Extents strides) {
    return inout(strided(&grid[row][column], RONDO_F32, shape, strides));
  };
  CHECK_FALSE(ordered(part(0, 0, {12, 3}, {12, 1}), part(0, 3, {12, 3}, {12, 1})));
  CHECK_FALSE(ordered(part(0, 0, {12, 3}, {12, 1}), part(0, 3, {3, 12}, {1, 12})));
  CHECK_FALSE(ordered(part(0, 0, {72}, {2}), part(11, 11, {72}, {-2})));
  CHECK_FALSE(ordered(part(0, 0, {6, 6}, {24, 2}), part(1, 0, {6, 12}, {24, 1})));
  CHECK(ordered(part(0, 0, {12, 4}, {12, 1}), part(0, 3, {3, 12}, {1, 12})));
  CHECK(ordered(part(0, 0, {72}, {2}), part(0, 3, {40}, {3})));
}

TEST_CASE("a task with a large fan-in waits for every predecessor") {
  constexpr int kCount = 600;
  const uint64_t pool = GENERATE(0, 4);
  const int last_to_finish = GENERATE(0, 301, 599);
  const uint32_t access = GENERATE(as<uint32_t>(), RONDO_IN, RONDO_OUT);
  CAPTURE(pool, last_to_finish, access);
  std::vector<int64_t> grid(size_t{3} * kCount);
  int finished = 0;
  int finished_before_join = 0;
  CHECK_OK(Chip(kQueuedCore).run(rings({.pool = pool}), [&](Orch& orch) {
    for (int i = 0; i < kCount; ++i) {
      orch.submit({{strided(&grid[i], RONDO_I64, {3}, {kCount}), access}}, [&] { ++finished; },
                  {.priority = i == last_to_finish ? -1 : 0});
    }
    orch.submit({inout(words(grid.data(), std::ssize(grid)))},
                [&] { finished_before_join = finished; }, {.priority = 1});
  }));
  CHECK(finished_before_join == kCount);
}

TEST_CASE("a writer stays in force when the slots of earlier writers are reused") {
  const uint64_t window = GENERATE(4, 16);
  Chip chip(kQueuedCore);
  for (int earlier = 0; earlier < 40; ++earlier) {
    int64_t x = 0;
    bool read = false;
    CHECK_OK(chip.run(rings({.window = window}), [&](Orch& orch) {
      for (int i = 0; i < earlier; ++i) orch.submit({out(word(x))});
      const Gate gate = orch.hold({out(word(x))});
      for (int i = 0; i < 40; ++i) orch.submit();
      orch.submit({in(word(x))}, [&] { read = true; });
      orch.settle();
      CHECK_FALSE(read);
    }));
    CHECK(read);
  }
}

TEST_CASE("an unfinished task's view survives any number of other views") {
  std::vector<int64_t> others(200000);
  int64_t x[2];
  bool read = false;
  CHECK_OK(Chip(kQueuedCore).run(rings({.window = 16}), [&](Orch& orch) {
    const Gate gate = orch.hold({out(words(x, 2))});
    for (int64_t& other : others) orch.submit({out(word(other))});
    orch.submit({in(word(x[1]))}, [&] { read = true; });
    orch.settle();
    CHECK_FALSE(read);
  }));
  CHECK(read);
}

TEST_CASE("a task whose own views overlap does not wait for itself") {
  int64_t x[4] = {};
  CHECK_OK(Chip().run([&](Orch& orch) {
    for (int i = 0; i < 50; ++i) {
      orch.submit({in(words(x, 4)), out(words(x, 4)), inout(word(x[1]))}, [&] { ++x[1]; });
    }
  }));
  CHECK(x[1] == 50);
}

TEST_CASE("explicit edges add to inferred ones, and may name finished tasks or none") {
  bool ran = false;
  CHECK_OK(Chip(kQueuedCore).run([&](Orch& orch) {
    const rondo_task_id finished = orch.submit();
    orch.settle();
    Gate gate;
    const rondo_task_id held = orch.submit({}, gate.body());
    orch.submit({}, [&] { ran = true; }, {.after = {0, finished, held, held}});
    orch.settle();
    CHECK_FALSE(ran);
  }));
  CHECK(ran);
}

TEST_CASE("a manual scope drops inference among its own tasks alone") {
  int64_t x = 0;
  std::string ran;
  const auto note = [&](char name) { return [&ran, name] { ran += name; }; };
  CHECK_OK(Chip(kQueuedCore).run([&](Orch& orch) {
    Gate before = orch.hold({out(word(x))});
    Gate inside;
    orch.scope(
        [&] {
          const rondo_task_id first = orch.submit({out(word(x))}, inside.body());
          orch.submit({out(word(x))}, note('u'));
          orch.submit({}, note('e'), {.after = {first}});
          orch.scope([&] { orch.submit({in(word(x))}, note('n')); });
        },
        RONDO_SCOPE_MANUAL);
    orch.scope([&] { orch.submit({in(word(x))}, note('s')); }, RONDO_SCOPE_MANUAL);
    orch.submit({in(word(x))}, note('a'));
    orch.settle();
    CHECK(ran.empty());
    before.open();
    orch.settle();
    CHECK(ran == "u");
  }));
  CHECK(ran.size() == 5);
}

TEST_CASE("rondo_wait waits for the tasks that conflict with it, and no others") {
  int64_t x[3] = {};
  bool read = false;
  CHECK_OK(Chip(kQueuedCore).run([&](Orch& orch) {
    const Gate writer = orch.hold({out(word(x[2]))});
    const Gate reader = orch.hold({in(word(x[0]))});
    orch.submit({out(word(x[1]))}, [&] { x[1] = 7; });
    CHECK(orch.wait(in(words(x, 2))) == RONDO_OK);
    CHECK(x[1] == 7);

    orch.submit({in(word(x[1]))}, [&] { read = true; });
    CHECK(orch.wait(out(word(x[1]))) == RONDO_OK);
    CHECK(read);
  }));
}

TEST_CASE("among ready tasks the higher priority starts first") {
  const std::vector<int32_t> priorities{0, 3, -1, INT32_MAX, 0, 1, INT32_MIN, 1000, -70, 2};
  const uint32_t flags = GENERATE(0U, uint32_t{RONDO_WORKER_NO_INLINE});
  std::vector<int32_t> order;
  int64_t x = 0;
  CHECK_OK(Chip({.cores = 1, .flags = flags}).run([&](Orch& orch) {
    const Gate gate = orch.hold({out(word(x))});
    for (const int32_t priority : priorities) {
      orch.submit({in(word(x))}, [&, priority] { order.push_back(priority); },
                  {.priority = priority});
    }
  }));
  CHECK(order == std::vector<int32_t>{INT32_MAX, 1000, 3, 2, 1, 0, 0, -1, -70, INT32_MIN});
}
