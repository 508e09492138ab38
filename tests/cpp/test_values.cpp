// Tensors and configs.
#include <numeric>

#include "fixtures.h"

static_assert(dtype_of<float>() == RONDO_F32 && dtype_of<const uint8_t>() == RONDO_U8);
static_assert(dtype_of<long long>() == RONDO_I64 && dtype_of<double>() == RONDO_F64);
static_assert(!std::is_constructible_v<Tensor, Ints>, "a view of a temporary would dangle");

TEST_CASE("views reach the right elements") {
  Ints values(12);
  std::iota(values.begin(), values.end(), 0);
  const Tensor matrix(values, {3, 4});
  CHECK(matrix.strides().to_vector() == Extents{4, 1});
  CHECK(matrix.transpose().at<int32_t>({3, 1}) == 7);
  CHECK(matrix.view({0, 2}, {2, 2}).at<int32_t>({1, 0}) == 6);
  CHECK(matrix.slice(1, 3, -1, -1).at<int32_t>({2, 0}) == 11);
  CHECK(matrix.slice(0, 1, 2).elements<int32_t>().to_vector() == Ints{4, 5, 6, 7});
  CHECK(matrix.slice(1, 4, 4).elements<int32_t>().empty());
  CHECK(Tensor(&values[5], {}).at<int32_t>({}) == 5);
}

TEST_CASE("what does not fit a view is refused") {
  Ints values(12);
  const Tensor matrix(values, {3, 4});
  const auto refuses = [](const char* text, const std::function<void()>& body) {
    check_throws(RONDO_INVALID_ARGUMENT, text, body);
  };
  refuses("shape [4, 4] to a view of shape [12]", [&] { Tensor(values, {4, 4}); });
  refuses("dimension 0 by [0, 4, 1]", [&] { matrix.slice(0, 0, 4); });
  refuses("another number of dimensions", [&] { matrix.view({0}, {1}); });
  refuses("extent 99 at 0 in dimension 1", [&] { matrix.view({0, 0}, {1, 99}); });
  refuses("element [3, 0]", [&] { matrix.at<int32_t>({3, 0}); });
  refuses("another dtype", [&] { matrix.data<float>(); });
  refuses("scattered", [&] { matrix.transpose().elements<int32_t>(); });
  refuses("read-only", [&] { Tensor(std::as_const(values)).data<int32_t>(); });
  refuses("read-only", [&] { chip().bind(one_task(increment)).run({inout(matrix.read_only())}); });
  refuses("256 scalars", [&] { chip().bind(one_task(increment)).run(std::vector<Arg>(257, 1)); });
}

TEST_CASE("rings take one value or four") {
  Config config;
  config.runtime_env.ring_heap = 1 << 20;
  config.runtime_env.ring_task_window = {4, 8, 16, 32};
  const Worker worker = chip();
  const RuntimeEnv used = worker.bind(one_task([](Call&) {})).run({}, config).resolved;
  CHECK(used.ring_heap == RingSizes{1 << 20, 1 << 20, 1 << 20, 1 << 20});
  CHECK(used.ring_task_window[2] == 16);
  CHECK(worker.resolve_rings(config).ring_dep_pool == used.ring_dep_pool);

  config.runtime_env.ring_task_window[1] = 5;
  check_throws(RONDO_INVALID_ARGUMENT, "ring_task_window[1]",
               [&] { worker.bind(one_task(increment)).prewarm(config); });
}

TEST_CASE("a config survives JSON") {
  Config config{.timeout = 3s, .output_prefix = "out/é", .run_scalars = {scalar_bits(-1)}};
  config.runtime_env.ring_dep_pool = {4, 0, 64, 0};
  const Config read = Config::from_json(config.to_json());
  CHECK(read.timeout.count() == 3000);
  CHECK(read.output_prefix == "out/é");
  CHECK(read.run_scalars == std::vector<uint64_t>{UINT64_MAX});
  CHECK(read.runtime_env.ring_dep_pool == RingSizes{4, 0, 64, 0});
  check_throws(RONDO_INVALID_ARGUMENT, "my.json:1",
               [] { Config::from_json("{\"x\": 1}", "my.json"); });
  check_throws(RONDO_INVALID_ARGUMENT, "negative", [] { Config{.timeout = -1ms}.to_json(); });
}

TEST_CASE("a buffer is freed with its owner, or with the worker") {
  Worker worker = chip();
  Ints values{1, 2, 3};
  Buffer buffer = worker.malloc<int32_t>({3});
  const Tensor view = buffer.tensor();
  worker.copy(view, Tensor(values));
  worker.bind(one_task(increment)).run({inout(view)});
  worker.copy(Tensor(values), view);
  CHECK(values == Ints{2, 3, 4});

  buffer = worker.malloc<int32_t>({3});
  check_throws(RONDO_STALE_TENSOR, "freed", [&] { worker.copy(Tensor(values), view); });
  worker = chip();
  check_throws(RONDO_STALE_TENSOR, "worker is gone", [&] { buffer.tensor(); });
}

TEST_CASE("a wrapped variable or vector is that of the C surface") {
  double values[3];
  for (const Extents& shape : {Extents{}, Extents{0}, Extents{3}, Extents{1, 3}}) {
    rondo_tensor expected;
    rondo_tensor_wrap(&expected, values, RONDO_F64, shape.size(), shape.data());
    const Tensor made(values, shape);
    CHECK(std::memcmp(&made.raw(), &expected, sizeof expected) == 0);
  }
}
