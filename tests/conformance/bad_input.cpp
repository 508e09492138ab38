// Bad input gets a status and a message that names the cause, and the worker stays usable.
#include "support/harness.h"

using namespace harness;

namespace {

void expect_refusal(rondo_status status, const rondo_error& error, const char* cause) {
  CAPTURE(cause);
  CHECK(status == RONDO_INVALID_ARGUMENT);
  CHECK(error.status == status);
  CHECK_THAT(error.message, contains(cause));
}

// A valid task with one tensor, for a test to spoil.
struct Submission {
  int64_t x[4] = {};
  uint64_t no_body = 0;
  rondo_tensor view = words(x, 4);
  rondo_arg arg{&view, RONDO_INOUT, 0};
  rondo_task task{.struct_size = sizeof(rondo_task), .args = {&arg, &no_body, 1, 1}};
};

template <class T>
struct Newer {
  Newer() { known.struct_size = sizeof *this; }
  T known{};
  uint64_t unknown = 0;
};

}  // namespace

TEST_CASE("a bad task is refused") {
  const uint32_t cores = GENERATE(1, 2);
  const int valid_before = GENERATE(0, 1000);
  Chip chip({.cores = cores});
  const auto expect = [&](const char* cause, void (*spoil)(Submission&)) {
    Submission s;
    const Outcome outcome = chip.run([&](Orch& orch) {
      for (int i = 0; i < valid_before; ++i) rondo_submit(orch, &s.task, nullptr);
      spoil(s);
      CHECK(rondo_submit(orch, &s.task, nullptr) == RONDO_INVALID_ARGUMENT);
    });
    expect_refusal(outcome.status, outcome.error, cause);
    CHECK(outcome.error.task == valid_before + 1U);
    CHECK(outcome.stats.task_count == static_cast<uint64_t>(valid_before));
  };
  expect("struct_size", [](Submission& s) { s.task.struct_size = 0; });
  expect("kernel", [](Submission& s) { s.task.kernel = 1; });
  expect("flags", [](Submission& s) { s.task.flags = 0x100; });
  expect("reserved", [](Submission& s) { s.task.reserved = 1; });
  expect("after", [](Submission& s) { s.task.after_count = 1; });
  expect("target", [](Submission& s) { s.task.target_count = 1; });
  expect("tensor", [](Submission& s) { s.task.args.tensors = nullptr; });
  expect("scalar", [](Submission& s) { s.task.args.scalars = nullptr; });
  expect("257", [](Submission& s) { s.task.args.tensor_count = RONDO_MAX_TENSORS + 1; });
  expect("257", [](Submission& s) { s.task.args.scalar_count = RONDO_MAX_SCALARS + 1; });
  expect("tensor", [](Submission& s) { s.arg.tensor = nullptr; });
  expect("access", [](Submission& s) { s.arg.access = 0; });
  expect("access", [](Submission& s) { s.arg.access = RONDO_IN | 8; });
  expect("reserved", [](Submission& s) { s.arg.reserved = 1; });
  expect("dtype", [](Submission& s) { s.view = {}; });
  expect("dtype", [](Submission& s) { s.view.dtype = 0x10401; });
  expect("data", [](Submission& s) { s.view.data = nullptr; });
  expect("dim", [](Submission& s) { s.view.ndim = RONDO_MAX_DIMS + 1; });
  expect("shape", [](Submission& s) { s.view.shape[0] = -1; });
  expect("overflow", [](Submission& s) { s.view.shape[0] = INT64_MAX; });
  expect("overflow", [](Submission& s) { s.view.strides[0] = INT64_MIN; });
  expect("flags", [](Submission& s) { s.view.flags = 0x100; });
  expect("space", [](Submission& s) { s.view.space = 1; });
  expect("read-only", [](Submission& s) { s.view.flags = RONDO_TENSOR_READ_ONLY; });
  expect("read-only", [](Submission& s) {
    s.view.flags = RONDO_TENSOR_READ_ONLY;
    s.arg.access = RONDO_NO_DEP;
  });
  CHECK_OK(chip.run([](Orch& orch) { orch.submit(); }));
}

TEST_CASE("a read-only view may be read, and entries past ndim are ignored") {
  Submission s;
  s.view.flags = RONDO_TENSOR_READ_ONLY;
  s.view.shape[1] = -1;
  s.view.strides[5] = INT64_MIN;
  CHECK_OK(Chip().run([&](Orch& orch) {
    orch.submit({in(s.view), {s.view, RONDO_IN | RONDO_NO_DEP}});
  }));
}

TEST_CASE("other bad calls of an orchestration are refused") {
  Chip chip;
  const auto expect = [&](const char* cause, const Script& script) {
    const Outcome outcome = chip.run(script);
    expect_refusal(outcome.status, outcome.error, cause);
  };
  int64_t x = 0;
  rondo_tensor block{};
  const int64_t huge[] = {INT64_MAX, 4};
  expect("task", [](Orch& orch) { rondo_submit(orch, nullptr, nullptr); });
  expect("after", [](Orch& orch) { orch.submit({}, {}, {.after = {1}}); });
  expect("flags", [](Orch& orch) { rondo_scope_begin(orch, 2); });
  expect("64", [](Orch& orch) {
    for (int i = 0; i <= RONDO_MAX_SCOPE_DEPTH; ++i) rondo_scope_begin(orch, 0);
  });
  expect("dtype", [&](Orch& orch) { rondo_alloc(orch, 0, 0, nullptr, &block); });
  expect("shape", [&](Orch& orch) { rondo_alloc(orch, RONDO_U8, 1, nullptr, &block); });
  expect("shape", [](Orch& orch) { orch.alloc_bytes(-1); });
  expect("overflow", [&](Orch& orch) { rondo_alloc(orch, RONDO_F32, 2, huge, &block); });
  expect("out", [](Orch& orch) { rondo_alloc(orch, RONDO_U8, 0, nullptr, nullptr); });
  expect("tensor", [](Orch& orch) { rondo_wait(orch, nullptr, RONDO_IN); });
  expect("access", [&](Orch& orch) { orch.wait({word(x), 0}); });
  expect("member", [](Orch& orch) { orch.group({}); });
  expect("member", [](Orch& orch) { rondo_submit_group(orch, nullptr, 1, 0, nullptr); });
  expect("flags", [](Orch& orch) { orch.group({{}}, 2); });
}

TEST_CASE("the first refusal fails the run, and later calls repeat its status") {
  int64_t x = 0;
  const Outcome outcome = Chip().run([&](Orch& orch) {
    CHECK(rondo_scope_end(orch) == RONDO_INVALID_STATE);
    CHECK(orch.submit({out(word(x))}, [&] { x = 1; }) == 0);
    CHECK(orch.status() == RONDO_INVALID_STATE);
    CHECK(orch.alloc_bytes(1).data == nullptr);
    CHECK(orch.status() == RONDO_INVALID_STATE);
    CHECK(orch.wait(in(word(x))) == RONDO_INVALID_STATE);
    CHECK(rondo_scope_begin(orch, 0) == RONDO_INVALID_STATE);
  });
  CHECK((outcome.status == RONDO_INVALID_STATE && x == 0));
  CHECK_THAT(outcome.message(), contains("scope"));
}

TEST_CASE("bad worker options are refused") {
  const auto expect = [](const char* cause, rondo_worker_options options) {
    options.struct_size = sizeof options;
    rondo_worker* worker = nullptr;
    rondo_error error{};
    expect_refusal(rondo_worker_create(&options, &worker, &error), error, cause);
    CHECK(worker == nullptr);
  };
  const rondo_allocator no_hooks{};
  expect("level", {.level = 9});
  expect("core_count", {.core_count = 4097});
  expect("flags", {.flags = 1U << 20});
  expect("reserved", {.reserved = 1});
  expect("allocator", {.allocator = &no_hooks});
  expect("cube_count", {.core_count = 2, .cube_count = 3});
}

TEST_CASE("a bad callable is refused, and released once") {
  const Chip chip;
  const auto expect = [&](const char* cause,
                          void (*spoil)(rondo_callable_desc&, rondo_kernel_desc&)) {
    int releases = 0;
    rondo_kernel_desc kernel{.struct_size = sizeof kernel, .fn = Orch::kernel};
    auto desc = sized<rondo_callable_desc>();
    desc.orchestration = [](rondo_orch*, const rondo_args*, void*) { return 0; };
    desc.kernels = &kernel;
    desc.kernel_count = 1;
    desc.user_data = &releases;
    desc.release = [](void* count) { ++*static_cast<int*>(count); };
    spoil(desc, kernel);
    rondo_callable* callable = nullptr;
    rondo_error error{};
    expect_refusal(rondo_bind_callable(chip, &desc, &callable, &error), error, cause);
    CHECK((callable == nullptr && releases == 1));
  };
  expect("orchestration", [](auto& desc, auto&) { desc.orchestration = nullptr; });
  expect("kernels", [](auto& desc, auto&) { desc.kernels = nullptr; });
  expect("flags", [](auto& desc, auto&) { desc.flags = 1U << 20; });
  expect("reserved", [](auto& desc, auto&) { desc.reserved = 1; });
  expect("struct_size", [](auto&, auto& kernel) { kernel.struct_size = 0; });
  expect("fn", [](auto&, auto& kernel) { kernel.fn = nullptr; });
  expect("fn", [](auto&, auto& kernel) { kernel.foreign_fn = [] {}; });
  expect("core_kind", [](auto&, auto& kernel) { kernel.core_kind = 3; });
}

TEST_CASE("a bad config or argument is refused before the orchestration starts") {
  const Chip chip;
  Graph graph(chip, {}, [](Orch&) {});
  const auto expect = [&](const char* cause, const Arguments& args, rondo_call_config config) {
    config.struct_size = sizeof config;
    const Outcome outcome = graph.run(args, config);
    expect_refusal(outcome.status, outcome.error, cause);
  };
  const uint64_t scalars[RONDO_MAX_SCALARS + 1] = {};
  expect("diagnostics", {}, {.diagnostics = 1U << 31});
  expect("reserved", {}, {.reserved = 1});
  expect("run_scalar", {}, {.run_scalar_count = 1});
  expect("257", {}, {.run_scalars = scalars, .run_scalar_count = RONDO_MAX_SCALARS + 1});
  expect("dtype", {{in({})}}, {});
  rondo_run_stats unsized{};
  rondo_error error{};
  expect_refusal(rondo_run_prepared(graph, nullptr, nullptr, &unsized, &error), error,
                 "struct_size");
  CHECK(graph.orchestration_count() == 0);
}

TEST_CASE("null handles are refused or ignored") {
  const Chip chip;
  const Graph graph(chip, {}, [](Orch&) {});
  const auto desc = sized<rondo_callable_desc>();
  rondo_callable* callable = nullptr;
  rondo_run* run = nullptr;
  rondo_tensor view{};
  const std::vector<rondo_status> statuses{
      rondo_worker_create(nullptr, nullptr, nullptr),
      rondo_bind_callable(nullptr, &desc, &callable, nullptr),
      rondo_bind_callable(chip, nullptr, &callable, nullptr),
      rondo_bind_callable(chip, &desc, nullptr, nullptr),
      rondo_prewarm(nullptr, nullptr, nullptr),
      rondo_run_prepared(nullptr, nullptr, nullptr, nullptr, nullptr),
      rondo_run_start(nullptr, nullptr, nullptr, &run, nullptr),
      rondo_run_start(graph, nullptr, nullptr, nullptr, nullptr),
      rondo_run_wait(nullptr, 0, nullptr, nullptr),
      rondo_worker_resolve_rings(chip, nullptr, nullptr, nullptr),
      rondo_worker_cube_cores(nullptr, 0, nullptr, nullptr),
      rondo_malloc(nullptr, 0, RONDO_U8, 0, nullptr, &view, nullptr),
      rondo_malloc(chip, 0, RONDO_U8, 0, nullptr, nullptr, nullptr),
      rondo_copy(chip, nullptr, nullptr, nullptr),
      rondo_free(chip, nullptr, nullptr),
      rondo_cancel_token_create(nullptr),
      rondo_submit(nullptr, nullptr, nullptr),
      rondo_scope_begin(nullptr, 0),
      rondo_scope_end(nullptr)};
  CHECK(statuses == std::vector<rondo_status>(statuses.size(), RONDO_INVALID_ARGUMENT));
  CHECK(rondo_worker_destroy(nullptr) == RONDO_OK);
  CHECK(rondo_worker_core_count(nullptr) == 0);
  CHECK(rondo_worker_cube_count(nullptr) == 0);
  rondo_unbind_callable(nullptr);
  rondo_run_release(nullptr);
  rondo_cancel_token_destroy(nullptr);
}

TEST_CASE("an older caller's shorter structs are read and written only as far as they go") {
  const rondo_worker_options options{
      .struct_size = offsetof(rondo_worker_options, child_count), .core_count = 3, .flags = ~0U};
  rondo_worker* worker = nullptr;
  REQUIRE(rondo_worker_create(&options, &worker, nullptr) == RONDO_OK);
  CHECK(rondo_worker_core_count(worker) == 3);
  const Graph graph(worker, {}, [](Orch& orch) {
    Submission s;
    s.task.struct_size = offsetof(rondo_task, after);
    s.task.args.tensor_count = 0;
    s.task.flags = ~0U;
    rondo_submit(orch, &s.task, nullptr);
  });
  const rondo_call_config config{.struct_size = offsetof(rondo_call_config, timeout_ms),
                                 .reserved = 1};
  rondo_run_stats stats{.struct_size = offsetof(rondo_run_stats, host_wall_ns), .host_wall_ns = 5};
  CHECK(rondo_run_prepared(graph, nullptr, &config, &stats, nullptr) == RONDO_OK);
  CHECK((stats.task_count == 1 && stats.host_wall_ns == 5));
  CHECK(stats.struct_size == offsetof(rondo_run_stats, host_wall_ns));
  rondo_worker_destroy(worker);
}

TEST_CASE("a newer caller's longer structs work while the unknown fields are zero") {
  const Chip chip;
  int64_t calls = 0;
  Newer<rondo_kernel_desc> kernels[2];
  kernels[0].known.fn = [](Call) { return 1; };
  kernels[1].known.user_data = &calls;
  kernels[1].known.fn = [](Call call) {
    return ++*static_cast<int64_t*>(call->user_data) > 9 ? 1 : 0;
  };
  Newer<rondo_task> task;
  task.known.kernel = 1;
  Newer<rondo_callable_desc> desc;
  desc.known.kernels = &kernels[0].known;
  desc.known.kernel_count = 2;
  desc.known.user_data = &task.known;
  desc.known.orchestration = [](rondo_orch* orch, const rondo_args*, void* user_data) {
    rondo_submit(orch, static_cast<rondo_task*>(user_data), nullptr);
    return 0;
  };
  rondo_callable* callable = nullptr;
  REQUIRE(rondo_bind_callable(chip, &desc.known, &callable, nullptr) == RONDO_OK);

  Newer<rondo_call_config> config;
  Newer<rondo_run_stats> stats;
  rondo_error error{};
  const auto run = [&] {
    return rondo_run_prepared(callable, nullptr, &config.known, &stats.known, &error);
  };
  CHECK(run() == RONDO_OK);
  CHECK((calls == 1 && stats.known.task_count == 1 && stats.unknown == 0));
  task.unknown = 1;
  expect_refusal(run(), error, "rondo_task");
  config.unknown = 1;
  expect_refusal(run(), error, "rondo_call_config");
  rondo_unbind_callable(callable);
  kernels[1].unknown = 1;
  expect_refusal(rondo_bind_callable(chip, &desc.known, &callable, &error), error,
                 "rondo_kernel_desc");
}
