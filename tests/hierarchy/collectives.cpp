// Collectives against their definitions, worked out element by element.
#include <cmath>

#include "hierarchy/family.h"
#include "support/random.h"

using namespace harness;

namespace {

constexpr int64_t kWidth = 3;
using Rows = std::vector<int64_t>;  // kWidth numbers each.

Rows slice(const Rows& rows, int64_t first, int64_t count) {
  return {rows.begin() + first * kWidth, rows.begin() + (first + count) * kWidth};
}

void append(Rows& rows, const Rows& more) { rows.insert(rows.end(), more.begin(), more.end()); }

int64_t length_of(const Rows& rows) { return static_cast<int64_t>(rows.size()) / kWidth; }

// A member's tensor, stored by columns if `tensor_dim` is 1.
rondo_tensor store(rondo_worker* worker, uint32_t space, Rows rows, uint32_t tensor_dim) {
  const int64_t shape[] = {length_of(rows), kWidth, length_of(rows)};
  rondo_tensor view, by_rows;
  REQUIRE(rondo_malloc(worker, space, RONDO_I64, 2, shape + tensor_dim, &view, nullptr) ==
          RONDO_OK);
  rows.push_back(0);
  const rondo_tensor source = strided(rows.data(), RONDO_I64, {shape[0], kWidth}, {kWidth, 1});
  rondo_tensor_transpose(&by_rows, &view, 0, tensor_dim);
  REQUIRE(rondo_copy(worker, &by_rows, &source, nullptr) == RONDO_OK);
  return view;
}

Rows fetch(rondo_worker* worker, rondo_tensor view, uint32_t tensor_dim) {
  rondo_tensor_transpose(&view, &view, 0, tensor_dim);
  Rows rows(view.shape[0] * kWidth + 1);
  const rondo_tensor target = strided(rows.data(), RONDO_I64, {view.shape[0], kWidth}, {kWidth, 1});
  REQUIRE(rondo_copy(worker, &target, &view, nullptr) == RONDO_OK);
  rows.pop_back();
  return rows;
}

Rows reduced(const std::vector<Rows>& inputs, uint32_t reduction) {
  Rows result = inputs[0];
  for (size_t member = 1; member < inputs.size(); ++member) {
    for (size_t i = 0; i < result.size(); ++i) {
      const int64_t a = result[i], b = inputs[member][i];
      result[i] = std::array{a + b, a * b, std::min(a, b), std::max(a, b)}[reduction];
    }
  }
  return result;
}

struct Case {
  Case(uint32_t kind, uint32_t count, Random& random) : outputs(count) {
    request.kind = kind;
    request.member_count = count;
    request.tensor_dim = random.between(0, 1);
    request.reduction = random.between(0, 3);
    request.root = random.between(0, count - 1);
    for (uint32_t piece = 0; piece < count * count; ++piece)
      splits.push_back(random.one_of({0, 1, 2, 7, 6000 / int(count * count)}));
    const int64_t total = std::accumulate(splits.begin(), splits.begin() + count, int64_t{0});
    for (uint32_t member = 0; member < count; ++member) {
      const auto own = splits.begin() + member * count;
      const bool is_uneven = kind == RONDO_ALL_GATHER || kind == RONDO_ALL_TO_ALL;
      Rows& input = inputs.emplace_back(
          kWidth * (is_uneven ? std::accumulate(own, own + count, int64_t{0}) : total));
      for (int64_t& value : input) value = random.between(-50, 50);
    }
    if (kind == RONDO_ALL_TO_ALL) choose_splits(random);
    for (uint32_t member = 0; member < count; ++member) work_out(member);
  }

  void choose_splits(Random& random) {
    const int64_t count = request.member_count;
    if (random.percent(50)) request.splits = splits.data();
    for (int64_t piece = 0; request.splits == nullptr && piece < count * count; ++piece) {
      const int64_t length = length_of(inputs[piece / count]), whole = (length + count - 1) / count;
      splits[piece] = std::clamp<int64_t>(length - piece % count * whole, 0, whole);
    }
  }

  Rows piece(const Rows& rows, uint32_t from, uint32_t to) const {
    const auto own = splits.begin() + from * request.member_count;
    return slice(rows, std::accumulate(own, own + to, int64_t{0}), own[to]);
  }

  void work_out(uint32_t member) {
    Rows& output = outputs[member];
    if (request.kind == RONDO_ALL_REDUCE) output = reduced(inputs, request.reduction);
    if (request.kind == RONDO_BROADCAST) output = inputs[request.root];
    if (request.kind == RONDO_REDUCE_SCATTER)
      output = piece(reduced(inputs, request.reduction), 0, member);
    for (uint32_t from = 0; from < request.member_count; ++from) {
      if (request.kind == RONDO_ALL_GATHER) append(output, inputs[from]);
      if (request.kind == RONDO_ALL_TO_ALL) append(output, piece(inputs[from], from, member));
    }
  }

  // Puts the shorter of the member's tensors in its place within the longer.
  void overlay(uint32_t member, rondo_worker* worker, rondo_tensor& input, rondo_tensor& output) {
    const bool gathers = request.kind == RONDO_ALL_GATHER;
    int64_t first = 0;
    for (uint32_t other = 0; other < member && (gathers || request.kind == RONDO_REDUCE_SCATTER);
         ++other) {
      first += length_of((gathers ? inputs : outputs)[other]);
    }
    rondo_tensor& shorter = gathers ? input : output;
    const rondo_tensor before = shorter;
    rondo_tensor_slice(&shorter, gathers ? &output : &input, request.tensor_dim, first,
                       first + before.shape[request.tensor_dim], 1);
    if (gathers) REQUIRE(rondo_copy(worker, &shorter, &before, nullptr) == RONDO_OK);
  }

  rondo_collective request = sized<rondo_collective>();
  std::vector<int64_t> splits;
  std::vector<Rows> inputs;
  std::vector<Rows> outputs;
};

Outcome run_collective(Chip& worker, const rondo_collective& request) {
  return worker.run([&](Orch& orch) { rondo_submit_collective(orch, &request); });
}

void check_cases(Chip& worker, bool has_spaces) {
  const uint32_t kind = GENERATE(range<uint32_t>(RONDO_ALL_REDUCE, RONDO_ALL_TO_ALL + 1));
  const uint32_t count = GENERATE(range<uint32_t>(1, kFamilySize + 1));
  const uint32_t variant = GENERATE(range<uint32_t>(0, 4));
  CAPTURE(kind, count, variant);
  Random random(kind * 100 + count * 10 + variant);
  Case example(kind, count, random);
  const uint32_t dim = example.request.tensor_dim;
  std::vector<rondo_tensor> inputs, outputs;
  for (uint32_t member = 0; member < count; ++member) {
    const uint32_t space = has_spaces && variant % 2 == 1 ? kFamilySize - member : 0;
    inputs.push_back(store(worker, space, example.inputs[member], dim));
    outputs.push_back(store(worker, space, Rows(example.outputs[member].size(), 777), dim));
    if (variant >= 2 && kind != RONDO_ALL_TO_ALL)
      example.overlay(member, worker, inputs.back(), outputs.back());
  }
  example.request.inputs = inputs.data();
  example.request.outputs = outputs.data();
  CHECK_OK(run_collective(worker, example.request));
  for (uint32_t member = 0; member < count; ++member) {
    const bool is_right = fetch(worker, outputs[member], dim) == example.outputs[member];
    CHECK(is_right);
  }
}

}  // namespace

TEST_CASE("collectives of 1 to 5 members, uneven, resident and in place", "[pod]") {
  check_cases(family(), true);
}

TEST_CASE("collectives also work on one chip, under its access check") {
  const bool is_sim = std::string(rondo_platform_name()) == "sim";
  Chip chip({.platform_options = is_sim ? "{\"check\": true}" : nullptr});
  check_cases(chip, false);
}

TEST_CASE("a collective goes over each group of a mesh's dim, between tasks, and replays",
          "[pod]") {
  const int64_t shape[] = {2, 2}, ranks[] = {4, 0, 1, 3};
  const char* names[] = {"dp", "tp"};
  const rondo_mesh_desc desc{sizeof desc, 2, 0, 4, shape, names, ranks};
  rondo_mesh* mesh = nullptr;
  REQUIRE(rondo_mesh_create(&desc, &mesh, nullptr) == RONDO_OK);
  const auto [dim, expected] =
      GENERATE(std::pair<const char*, Rows>{"tp", {103, 103, 112, 112}},
               std::pair<const char*, Rows>{"dp", {105, 110, 105, 110}},
               std::pair<const char*, Rows>{nullptr, {115, 115, 115, 115}});
  Rows x(4);
  Graph graph(family(), family().setup(RONDO_CALLABLE_STATIC_GRAPH), [&, dim = dim](Orch& orch) {
    const rondo_tensor parts[] = {word(x[0]), word(x[1]), word(x[2]), word(x[3])};
    for (int member = 0; member < 4; ++member)
      ask(orch, {inout(parts[member])}, {kAdd, 1U << member});
    auto request = sized<rondo_collective>();
    request.kind = RONDO_ALL_REDUCE;
    request.mesh = mesh;
    request.mesh_dim = dim;
    request.inputs = request.outputs = parts;
    request.member_count = 4;
    rondo_submit_collective(orch, &request);
    ask(orch, {inout(words(x.data(), 4))}, {kAdd, 100});
  });
  for (int round = 0; round < 2; ++round) {
    std::fill(x.begin(), x.end(), 0);
    CHECK_OK(graph.run());
    CHECK(x == expected);
  }
  CHECK(graph.orchestration_count() == 1);
  rondo_mesh_destroy(mesh);
}

TEST_CASE("floats are summed in member order", "[pod]") {
  float x[] = {1e8F, 1, -1e8F, 1};
  rondo_tensor parts[4];
  for (int member = 0; member < 4; ++member) parts[member] = strided(x + member, RONDO_F32, {}, {});
  const rondo_collective request{.struct_size = sizeof request,
                                 .kind = RONDO_ALL_REDUCE,
                                 .inputs = parts,
                                 .outputs = parts,
                                 .member_count = 4};
  CHECK_OK(run_collective(family(), request));
  CHECK(std::vector(x, x + 4) == std::vector<float>(4, 1));
}

TEST_CASE("reductions of every type give the bits that a chip gives", "[pod]") {
  const uint32_t dtype = GENERATE(as<uint32_t>{}, RONDO_I8, RONDO_U8, RONDO_I16, RONDO_U16,
                                  RONDO_I32, RONDO_U32, RONDO_I64, RONDO_U64, RONDO_F32, RONDO_F64);
  const auto [kind, length] = GENERATE(std::pair<uint32_t, int64_t>{RONDO_ALL_REDUCE, 99},
                                       std::pair<uint32_t, int64_t>{RONDO_ALL_REDUCE, 20'001},
                                       std::pair<uint32_t, int64_t>{RONDO_REDUCE_SCATTER, 999});
  constexpr int kMembers = 3;
  Random random(dtype + length);
  const int64_t member_words = length * int64_t(rondo_dtype_size(dtype)) / 8 + 1;
  Rows given(kMembers * member_words);
  for (int64_t& bits : given) bits = int64_t(random.next() & ~0x4000'0000'4000'0000U);  // No NaN.
  static Chip chip;
  for (uint32_t reduction = RONDO_REDUCE_SUM; reduction <= RONDO_REDUCE_MAX; ++reduction) {
    CAPTURE(dtype, kind, length, reduction);
    const auto result_on = [&, kind = kind, length = length](Chip& worker) {
      Rows result(given.size());
      rondo_tensor inputs[kMembers], outputs[kMembers];
      for (int member = 0; member < kMembers; ++member) {
        const int64_t own = kind == RONDO_ALL_REDUCE ? length : length / kMembers;
        inputs[member] = strided(&given[member * member_words], dtype, {length}, {1});
        outputs[member] = strided(&result[member * member_words], dtype, {own}, {1});
      }
      CHECK_OK(run_collective(worker, {.struct_size = sizeof(rondo_collective),
                                       .kind = kind,
                                       .inputs = inputs,
                                       .outputs = outputs,
                                       .member_count = kMembers,
                                       .reduction = reduction}));
      return result;
    };
    const bool is_same = result_on(family()) == result_on(chip);
    CHECK(is_same);
  }
}

TEST_CASE("the minimum and maximum are NaN whichever member has one", "[pod]") {
  const uint32_t reduction = GENERATE(as<uint32_t>{}, RONDO_REDUCE_MIN, RONDO_REDUCE_MAX);
  double x[] = {1, 2, 3};
  x[GENERATE(0, 1, 2)] = std::nan("");
  rondo_tensor parts[3];
  for (int member = 0; member < 3; ++member) parts[member] = strided(x + member, RONDO_F64, {}, {});
  CHECK_OK(run_collective(family(), {.struct_size = sizeof(rondo_collective),
                                     .kind = RONDO_ALL_REDUCE,
                                     .inputs = parts,
                                     .outputs = parts,
                                     .member_count = 3,
                                     .reduction = reduction}));
  for (const double result : x) CHECK(std::isnan(result));
}

TEST_CASE("a collective in a manual scope is still ordered by its tensors", "[pod]") {
  int64_t x[2] = {1, 2};
  const rondo_tensor parts[] = {word(x[0]), word(x[1])};
  const rondo_collective request{.struct_size = sizeof request,
                                 .kind = RONDO_ALL_REDUCE,
                                 .inputs = parts,
                                 .outputs = parts,
                                 .member_count = 2};
  CHECK_OK(family().run([&](Orch& orch) {
    orch.scope(
        [&] {
          ask(orch, {inout(parts[0])}, {kSetOwn, 0, 10});
          rondo_submit_collective(orch, &request);
          ask(orch, {inout(parts[1])}, {kAdd, 100});
        },
        RONDO_SCOPE_MANUAL);
  }));
  CHECK(Rows(x, x + 2) == Rows{12, 112});
}

TEST_CASE("narrow integers wrap", "[pod]") {
  std::vector<uint8_t> a(500, 200), b(500, 100);
  const rondo_tensor parts[] = {strided(a.data(), RONDO_U8, {500}, {1}),
                                strided(b.data(), RONDO_U8, {500}, {1})};
  CHECK_OK(run_collective(family(), {.struct_size = sizeof(rondo_collective),
                                     .kind = RONDO_ALL_REDUCE,
                                     .inputs = parts,
                                     .outputs = parts,
                                     .member_count = 2}));
  CHECK((std::ranges::count(a, 44) == 500 && a == b));
}

TEST_CASE("a bad collective is refused with its cause", "[pod]") {
  int64_t x[8] = {};
  rondo_tensor inputs[2], outputs[2];
  const auto expect = [&](const char* cause, const std::function<void(rondo_collective&)>& spoil,
                          rondo_status status = RONDO_INVALID_ARGUMENT) {
    for (int member = 0; member < 2; ++member)
      inputs[member] = words(x + 2 * member, 2), outputs[member] = words(x + 4 + 2 * member, 2);
    rondo_collective request{.struct_size = sizeof request,
                             .kind = RONDO_ALL_REDUCE,
                             .inputs = inputs,
                             .outputs = outputs,
                             .member_count = 2};
    spoil(request);
    const Outcome outcome = run_collective(family(), request);
    CHECK_STATUS(outcome, status);
    CHECK_THAT(outcome.message(), contains(cause));
  };
  const int64_t splits[] = {1, 1, 2, 1};
  expect("kind 0", [](auto& request) { request.kind = 0; });
  expect("root 2", [](auto& request) { request.root = 2; });
  expect("tensor_dim 1", [](auto& request) { request.tensor_dim = 1; });
  expect("but no mesh", [](auto& request) { request.mesh_dim = "tp"; });
  expect("where 4 is due", [](auto& request) { request.kind = RONDO_ALL_GATHER; });
  expect("splits of member 1",
         [&](auto& request) { request.kind = RONDO_ALL_TO_ALL, request.splits = splits; });
  expect("outputs[1] overlaps inputs[0]", [&](auto&) { outputs[1] = inputs[0]; });
  expect("inputs[1] differs", [&](auto&) { inputs[1].dtype = RONDO_F64; });
  expect("outputs[0]: ", [&](auto&) { outputs[0].flags = RONDO_TENSOR_READ_ONLY; });
  expect(
      "cannot be reduced", [&](auto&) { outputs[0].dtype = RONDO_U8 + 0x10000; },
      RONDO_UNSUPPORTED);
}

TEST_CASE("a large all-reduce may be in place on only some members", "[pod]") {
  constexpr int64_t kCount = 1 << 15;
  std::vector<Rows> data(5, Rows(kCount, 1));
  rondo_tensor inputs[4], outputs[4];
  for (int member = 0; member < 4; ++member)
    inputs[member] = outputs[member] = words(data[member].data(), kCount);
  outputs[0] = words(data[4].data(), kCount);
  CHECK_OK(run_collective(family(), {.struct_size = sizeof(rondo_collective),
                                     .kind = RONDO_ALL_REDUCE,
                                     .inputs = inputs,
                                     .outputs = outputs,
                                     .member_count = 4}));
  for (int buffer = 0; buffer < 5; ++buffer)
    CHECK(std::ranges::count(data[buffer], buffer == 0 ? 1 : 4) == kCount);
}
