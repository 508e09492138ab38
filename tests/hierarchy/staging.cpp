// Ordinary memory, of which a child gets a copy, must behave as it does on a chip.
#include "hierarchy/family.h"
#include "support/random.h"

using namespace harness;

namespace {

using Numbers = std::vector<int64_t>;

Use with_access(const rondo_tensor& view, uint32_t access) {
  Use use = in(view);
  use.access = access;
  return use;
}

}  // namespace

TEST_CASE("members of a group write their own elements of one ordinary tensor", "[pod]") {
  const uint32_t access = GENERATE(as<uint32_t>{}, RONDO_INOUT, RONDO_OUT, RONDO_NO_DEP);
  const int64_t stride = GENERATE(1, -2);
  Numbers x(8, 9), expected = x;
  const int64_t first = stride > 0 ? 0 : 7;
  for (int64_t rank = 0; rank < 3; ++rank) expected[first + rank * stride] = 1;
  const Use whole = with_access(strided(&x[first], RONDO_I64, {4}, {stride}), access);
  CHECK_OK(family().run([&](Orch& orch) {
    orch.group(std::vector(3, request({whole}, {kSetOwn, 0, 1})));
  }));
  CHECK(x == expected);
}

TEST_CASE("unordered tasks write their own elements of views that overlap", "[pod]") {
  constexpr int64_t kLength = 12;
  const auto [access, scope] =
      GENERATE(std::pair<uint32_t, uint32_t>{RONDO_NO_DEP, 0},
               std::pair<uint32_t, uint32_t>{RONDO_OUT | RONDO_NO_DEP, 0},
               std::pair<uint32_t, uint32_t>{RONDO_INOUT, RONDO_SCOPE_MANUAL},
               std::pair<uint32_t, uint32_t>{RONDO_OUT, RONDO_SCOPE_MANUAL});
  Random random(access + scope);
  Numbers x(kLength, -1), expected(kLength);
  std::iota(expected.begin(), expected.end(), 0);
  const auto submit_all = [&, access = access](Orch& orch) {
    for (int64_t own = 0; own < kLength; ++own) {
      const int64_t first = random.percent(50) ? 0 : random.between(0, own);
      Uses uses{with_access(words(&x[first], kLength - first), access)};
      if (random.percent(25)) uses.push_back(with_access(word(x[own]), access));  // An alias.
      ask(orch, uses, {kSetOwn, uint64_t(own - first), uint64_t(own)});
    }
  };
  CHECK_OK(family().run(
      [&, scope = scope](Orch& orch) { orch.scope([&] { submit_all(orch); }, scope); }));
  CHECK(x == expected);
}

TEST_CASE("a child's task leaves alone what the parent writes beside it meanwhile", "[pod]") {
  int64_t x[2] = {};
  CHECK_OK(family().run([&](Orch& orch) {
    ask(orch, {inout(words(x, 2))}, {kSetOwn, 0, 5});  // An idle child is sent its copy at once.
    x[1] = 6;
  }));
  CHECK(Numbers(x, x + 2) == Numbers{5, 6});
}

TEST_CASE("tasks that write the same ordinary view at once see each other's atomics") {
  int64_t count = 0;
  CHECK_OK(family().run([&](Orch& orch) {
    for (int round = 0; round < 3; ++round)
      orch.group(std::vector(kFamilySize, request({inout(word(count))}, {kMeet})));
  }));
  CHECK(count == 3 * kFamilySize);
}

TEST_CASE("a task that joins a copy in use sees what was written since it was made") {
  int64_t x[2] = {};
  const Token token;
  int64_t seen = 0;
  const Outcome outcome = family().run(token.config(), [&](Orch& orch) {
    ask(orch, {no_dep(words(x, 2))}, {kAwaitCancel});
    x[1] = 10;
    ask(orch, {inout(words(x, 2))}, {kSetOwn, 1, 0});  // What the copy held at first.
    orch.wait(in(words(x, 2)));
    seen = x[1];
    token.trigger();
  });
  CHECK_STATUS(outcome, RONDO_CANCELLED);
  CHECK(seen == 0);
}

TEST_CASE("two copies that update one element fail the run, and lose no update silently", "[pod]") {
  int64_t x[2] = {};
  const Outcome outcome = family().run([&](Orch& orch) {
    orch.group({request({inout(words(x, 2))}, {kAdd, 1}), request({inout(word(x[0]))}, {kAdd, 1})});
  });
  CHECK_STATUS(outcome, RONDO_INVALID_ARGUMENT);
  CHECK_THAT(outcome.message(), contains("tensors[0]") && contains("the same element"));
}

TEST_CASE("a child's write to an argument that it may only read is refused", "[pod]") {
  int64_t x = 40;
  const rondo_tensor view = GENERATE(false, true) ? family().malloc_words(1, 1) : word(x);
  const Outcome outcome = family().run([&](Orch& orch) {
    ask(orch, {in(view)}, {kAddToInput, 1});
  });
  CHECK_STATUS(outcome, RONDO_INVALID_ARGUMENT);
  CHECK_THAT(outcome.message(), contains("read-only"));
}

TEST_CASE("a child's write to its copy of an input fails the run, however it was made", "[pod]") {
  int64_t x[2] = {40, 40};
  const Outcome outcome = family().run([&](Orch& orch) {
    ask(orch, {in(words(x, 2))}, {kAdd, 1});
  });
  CHECK_STATUS(outcome, RONDO_INVALID_ARGUMENT);
  CHECK_THAT(outcome.message(), contains("tensors[0] was written"));
}
