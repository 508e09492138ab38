// RONDO_COMMUTE.
#include <set>
#include <span>

#include "support/harness.h"
#include "support/random.h"

using namespace harness;

namespace {

constexpr int64_t kSide = 8;

// Whether a task on `second` runs while an earlier one on `first` is deferred.
bool passes(const Use& first, const Use& second, uint32_t scope_flags = 0) {
  bool has_run = false;
  bool has_passed = false;
  CHECK_OK(Chip(kQueuedCore).run([&](Orch& orch) {
    orch.scope(
        [&] {
          const Gate earlier = orch.hold({first});
          orch.settle();
          orch.submit({second}, [&] { has_run = true; });
          orch.settle();
          has_passed = has_run;
        },
        scope_flags);
  }));
  CHECK(has_run);
  return has_passed;
}

// Counts the tasks that are inside each element, and fails one that is not alone.
class Cells {
 public:
  rondo_tensor box(int64_t row, int64_t column, int64_t rows, int64_t columns) {
    return strided(counts_ + row * kSide + column, RONDO_I64, {rows, columns}, {kSide, 1});
  }
  int64_t total() const {
    return std::accumulate(std::begin(counts_), std::end(counts_), int64_t{0});
  }

  int32_t visit(Call call) {
    if (call->block_index + 1 != call->block_count || call->member_index != 0) return 0;
    std::set<int64_t> own;
    for (const rondo_arg& arg : std::span(call->args.tensors, call->args.tensor_count)) {
      const rondo_tensor& view = *arg.tensor;
      for (int64_t index = 0; index < view.shape[0] * view.shape[1]; ++index) {
        const int64_t cell =
            &at(view) - counts_ + index / view.shape[1] * kSide + index % view.shape[1];
        own.insert(cell);
        ++counts_[cell];
      }
    }
    int others = 0;
    for (const int64_t cell : own) others += inside_[cell]++;
    std::this_thread::yield();
    for (const int64_t cell : own) --inside_[cell];
    return others;
  }

 private:
  int64_t counts_[kSide * kSide] = {};
  std::atomic<int> inside_[kSide * kSide] = {};
};

}  // namespace

TEST_CASE("commuting tasks exclude each other exactly where their views overlap, until they end") {
  int64_t data[kSide * kSide];
  const uint32_t scope_flags = GENERATE(0, RONDO_SCOPE_MANUAL);
  const auto columns = [&](int64_t first, int64_t count) {
    return commute(strided(data + first, RONDO_I64, {kSide, count}, {kSide, 1}));
  };
  const auto every_other = [&](int64_t first) {
    return commute(strided(data + first, RONDO_I64, {8}, {2}));
  };
  CHECK_FALSE(passes(columns(0, 3), columns(0, 3), scope_flags));
  CHECK_FALSE(passes(columns(0, 3), columns(2, 3), scope_flags));
  CHECK(passes(columns(0, 3), columns(3, 3), scope_flags));
  CHECK(passes(every_other(0), every_other(1), scope_flags));
  CHECK_FALSE(passes(every_other(0), every_other(14), scope_flags));
  CHECK(passes(columns(0, 3), columns(1, 0), scope_flags));
}

TEST_CASE("against all other uses, commuting and reducing ones are RONDO_INOUT") {
  int64_t value = 0;
  const rondo_tensor view = word(value);
  for (const Use& special : {commute(view), into_sum(view)}) {
    for (const Use& other : {in(view), out(view), inout(view), commute(view)}) {
      INFO("accesses " << special.access << " and " << other.access);
      CHECK_FALSE(passes(special, other));
      CHECK_FALSE(passes(other, special));
    }
    CHECK(passes(special, no_dep(view)));
  }
}

TEST_CASE(
    "a commuting task passes an earlier one that is not ready, unless another use is between") {
  const bool has_reader_between = GENERATE(false, true);
  int64_t data[3] = {};
  std::string order;
  CHECK_OK(Chip(kQueuedCore).run([&](Orch& orch) {
    const Gate input = orch.hold({out(word(data[2]))});
    orch.submit({commute(words(data, 2)), in(word(data[2]))}, [&] { order += 'a'; });
    if (has_reader_between) orch.submit({in(word(data[1]))});
    orch.submit({commute(word(data[1]))}, [&] { order += 'b'; });
    orch.submit({in(word(data[1]))}, [&] { order += 'c'; });
    orch.settle();
  }));
  CHECK(order == (has_reader_between ? "abc" : "bac"));
}

TEST_CASE("of the tasks that wait for a view, the most urgent goes first") {
  int64_t value = 0;
  std::string order;
  CHECK_OK(Chip(kQueuedCore).run([&](Orch& orch) {
    const Gate holder = orch.hold({commute(word(value))});
    for (const char name : {'1', '3', '0', '2'}) {
      orch.settle();
      orch.submit({commute(word(value))}, [&, name] { order += name; }, {.priority = name - '0'});
    }
    orch.settle();
  }));
  CHECK(order == "3210");
}

TEST_CASE("tasks with several commuting views, blocks and members all finish, and never meet") {
  const uint64_t window = GENERATE(4, 256);
  const uint32_t cores = GENERATE(2, 4);
  Cells cells;
  int64_t expected = 0;
  CHECK_OK(Chip({.cores = cores}).run(rings({window, 1024, window}), [&](Orch& orch) {
    Random random(window + cores);
    const Body visit = [&](Call call) { return cells.visit(call); };
    for (int task = 0; task < 400; ++task) {
      Uses uses;
      for (int left = random.between(1, 3); left > 0; --left) {
        const int side = random.between(1, 2);
        const rondo_tensor view = cells.box(random.between(0, 5), random.between(0, 5), side, 2);
        uses.push_back(random.percent(97) ? commute(view) : inout(view));
        expected += int64_t{2} * side;
      }
      if (random.percent(10)) {
        orch.group({{uses, visit, {}}, {{commute(cells.box(7, 7, 1, 1))}, visit, {}}});
      } else {
        orch.submit(uses, visit,
                    {.blocks = random.one_of({1U, 1U, 3U}), .priority = random.between(0, 1)});
      }
    }
  }));
  CHECK(cells.total() == expected);
}

TEST_CASE("a failure lets the tasks that wait for a view pass unrun") {
  Chip chip(kQueuedCore);
  int64_t value = 0;
  const Outcome outcome = chip.run([&](Orch& orch) {
    Gate holder = orch.hold({commute(word(value))});
    orch.settle();
    for (int task = 0; task < 20; ++task) orch.submit({commute(word(value))}, [&] { ++value; });
    orch.settle();
    holder.open(5);
  });
  CHECK_STATUS(outcome, RONDO_KERNEL_FAILED);
  CHECK_OK(
      chip.run([&](Orch& orch) { orch.submit({commute(word(value))}, [&] { value += 100; }); }));
  CHECK(value == 100);
}

TEST_CASE("seeds try other orders of commuting tasks, and the checks accept them", "[sim]") {
  const uint32_t scope_flags = GENERATE(0, RONDO_SCOPE_MANUAL);
  std::set<int64_t> orders;
  for (int seed = 1; seed <= 12; ++seed) {
    const std::string options = R"({"check": true, "seed": )" + std::to_string(seed) + "}";
    int64_t data[2] = {};
    Chip chip({.platform_options = options.c_str()});
    Graph graph(chip, {}, [&](Orch& orch) {
      orch.scope(
          [&] {
            for (int task = 1; task <= 5; ++task) {
              orch.submit({commute(word(data[0])), into_sum(word(data[1]))},
                          [task](Call call) {
                            at(tensor(call, 0)) = 10 * at(tensor(call, 0)) + task;
                            at(tensor(call, 1)) += task;
                          },
                          {.blocks = 1});
            }
          },
          scope_flags);
    });
    CHECK_OK(graph.run({{inout(words(data, 2))}}));
    CHECK(data[1] == 15);
    orders.insert(data[0]);
  }
  CHECK(orders.size() > 2);
}

TEST_CASE("the simulator's check catches a store to the real view of a reduction", "[sim]") {
  int64_t sum = 0;
  Chip chip({.platform_options = R"({"check": true})"});
  Graph graph(chip, {}, [&](Orch& orch) {
    orch.submit({into_sum(word(sum))},
                [&](Call call) { (call->block_index == 2 ? sum : at(tensor(call, 0))) += 1; },
                {.blocks = static_cast<uint32_t>(orch.scalar(0))});
  });
  CHECK_OK(graph.run({{inout(word(sum))}, {2}}));
  CHECK_STATUS(graph.run({{inout(word(sum))}, {3}}), RONDO_ACCESS_VIOLATION);
}
