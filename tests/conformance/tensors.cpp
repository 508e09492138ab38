// The helpers of rondo/tensor.h.
#include "support/harness.h"

using namespace harness;

namespace {

using List = std::vector<int64_t>;

// The values that a RONDO_I64 view shows, in row-major order.
List values(const rondo_tensor& view, uint32_t dim = 0, int64_t offset = 0) {
  if (dim == view.ndim) return {static_cast<int64_t*>(view.data)[offset]};
  List all;
  for (int64_t i = 0; i < view.shape[dim]; ++i) {
    for (const int64_t value : values(view, dim + 1, offset + i * view.strides[dim])) {
      all.push_back(value);
    }
  }
  return all;
}

// A 3 by 4 array that holds 0 to 11.
struct Grid {
  Grid() { std::iota(data, data + 12, 0); }

  // `result` starts dirty, and a refusal must zero it.
  bool refused(rondo_status status) {
    const rondo_tensor zero{};
    const bool zeroed = std::memcmp(&result, &zero, sizeof zero) == 0;
    result = whole;
    return status == RONDO_INVALID_ARGUMENT && zeroed;
  }

  rondo_status wrap(void* memory, uint32_t dtype, List shape) {
    return rondo_tensor_wrap(&result, memory, dtype, shape.size(), shape.data());
  }
  rondo_status box(List offsets, List shape) {
    return rondo_tensor_view(&result, &whole, offsets.data(), shape.data());
  }
  rondo_status slice(uint32_t dim, int64_t start, int64_t stop, int64_t step) {
    return rondo_tensor_slice(&result, &whole, dim, start, stop, step);
  }
  rondo_status reshape(const rondo_tensor& from, List shape) {
    return rondo_tensor_reshape(&result, &from, shape.size(), shape.data());
  }

  int64_t data[12];
  rondo_tensor whole = strided(data, RONDO_I64, {3, 4}, {4, 1});
  rondo_tensor result = whole;
};

}  // namespace

TEST_CASE("a dtype is any whole number of bytes") {
  CHECK(rondo_dtype_size(RONDO_U8) == 1);
  CHECK(rondo_dtype_size(RONDO_BF16) == 2);
  CHECK(rondo_dtype_size(RONDO_F64) == 8);
  CHECK(rondo_dtype_size(0x42002) == 16);  // Four lanes of float.
  CHECK(rondo_dtype_size(0x1181F) == 3);
  for (const uint32_t bad : {0, 0x10401, 0x00801, 0x10001, 0x10820}) {
    CHECK(rondo_dtype_size(bad) == 0);
  }
}

TEST_CASE_METHOD(Grid, "wrap makes a row-major view") {
  REQUIRE(wrap(data, RONDO_I64, {2, 3, 2}) == RONDO_OK);
  CHECK(List(result.strides, result.strides + 3) == List{6, 2, 1});
  CHECK((result.origin == 0 && result.space == 0 && result.flags == 0));
  REQUIRE(wrap(data + 5, RONDO_I64, {}) == RONDO_OK);
  CHECK(values(result) == List{5});
  CHECK(wrap(nullptr, RONDO_I64, {3, 0}) == RONDO_OK);

  CHECK(refused(wrap(nullptr, RONDO_I64, {3})));
  CHECK(refused(wrap(data, 0, {3})));
  CHECK(refused(wrap(data, RONDO_I64, {-1})));
  CHECK(refused(wrap(data, RONDO_I64, List(RONDO_MAX_DIMS + 1, 1))));
  CHECK(refused(wrap(data, RONDO_I64, {INT64_MAX / 4})));
  CHECK(refused(wrap(data, RONDO_U8, {int64_t{1} << 32, int64_t{1} << 32})));
  CHECK(refused(rondo_tensor_wrap(&result, data, RONDO_I64, 1, nullptr)));
  CHECK(rondo_tensor_wrap(nullptr, data, RONDO_I64, 0, nullptr) == RONDO_INVALID_ARGUMENT);
}

TEST_CASE_METHOD(Grid, "view cuts a box that lies inside") {
  REQUIRE(box({1, 2}, {2, 2}) == RONDO_OK);
  CHECK(values(result) == List{6, 7, 10, 11});
  REQUIRE(box({3, 0}, {0, 4}) == RONDO_OK);
  CHECK(values(result).empty());

  CHECK(refused(box({1, 2}, {2, 3})));
  CHECK(refused(box({-1, 0}, {1, 1})));
  CHECK(refused(box({1, 0}, {-1, 1})));
  CHECK(refused(box({INT64_MAX, 0}, {INT64_MAX, 1})));
  CHECK(refused(rondo_tensor_view(&result, &whole, nullptr, nullptr)));
}

TEST_CASE_METHOD(Grid, "slice steps and reverses, and neither wraps nor clamps") {
  REQUIRE(slice(1, 0, 4, 3) == RONDO_OK);
  CHECK(values(result) == List{0, 3, 4, 7, 8, 11});
  REQUIRE(slice(0, 2, -1, -2) == RONDO_OK);
  CHECK(values(result) == List{8, 9, 10, 11, 0, 1, 2, 3});
  REQUIRE(slice(1, 2, 2, 1) == RONDO_OK);
  CHECK(values(result).empty());

  CHECK(refused(slice(1, 0, 5, 1)));
  CHECK(refused(slice(1, -1, 4, 1)));
  CHECK(refused(slice(1, 4, 0, -1)));
  CHECK(refused(slice(1, 3, -2, -1)));
  CHECK(refused(slice(1, 0, 4, 0)));
  CHECK(refused(slice(2, 0, 1, 1)));
}

TEST_CASE_METHOD(Grid, "transpose exchanges two dimensions") {
  REQUIRE(rondo_tensor_transpose(&result, &whole, 0, 1) == RONDO_OK);
  CHECK(values(result) == List{0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11});
  CHECK(refused(rondo_tensor_transpose(&result, &whole, 0, 2)));
}

TEST_CASE_METHOD(Grid, "reshape keeps the order of elements, and never copies") {
  REQUIRE(reshape(whole, {2, 1, 6}) == RONDO_OK);
  CHECK(values(result) == values(whole));

  const rondo_tensor halves = strided(data, RONDO_I64, {2, 4}, {6, 1});
  REQUIRE(reshape(halves, {2, 2, 2}) == RONDO_OK);
  CHECK(values(result) == values(halves));
  REQUIRE(reshape(strided(data + 11, RONDO_I64, {6}, {-2}), {2, 3}) == RONDO_OK);
  CHECK(values(result) == List{11, 9, 7, 5, 3, 1});

  CHECK(refused(reshape(halves, {8})));
  CHECK(refused(reshape(strided(data, RONDO_I64, {4, 3}, {1, 4}), {12})));
  CHECK(refused(reshape(whole, {5, 2})));
  CHECK(refused(reshape(whole, {-3, -4})));
}

TEST_CASE_METHOD(Grid, "helpers work in place, and keep origin, space and flags") {
  whole.origin = 77;
  whole.space = 2;
  whole.flags = RONDO_TENSOR_READ_ONLY;
  const int64_t shape[] = {2, 6};
  const int64_t offsets[] = {1, 0};
  const int64_t extents[] = {2, 2};
  REQUIRE(rondo_tensor_reshape(&whole, &whole, 2, shape) == RONDO_OK);
  REQUIRE(rondo_tensor_transpose(&whole, &whole, 1, 0) == RONDO_OK);
  REQUIRE(rondo_tensor_slice(&whole, &whole, 0, 5, -1, -1) == RONDO_OK);
  REQUIRE(rondo_tensor_view(&whole, &whole, offsets, extents) == RONDO_OK);
  CHECK(values(whole) == List{4, 10, 3, 9});
  CHECK((whole.origin == 77 && whole.space == 2 && whole.flags == RONDO_TENSOR_READ_ONLY));
}

TEST_CASE_METHOD(Grid, "every helper refuses a zeroed or null view") {
  const rondo_tensor zeroed{};
  const int64_t one = 1;
  for (const rondo_tensor* bad : {&zeroed, static_cast<const rondo_tensor*>(nullptr)}) {
    CHECK(refused(rondo_tensor_view(&result, bad, &one, &one)));
    CHECK(refused(rondo_tensor_slice(&result, bad, 0, 0, 1, 1)));
    CHECK(refused(rondo_tensor_transpose(&result, bad, 0, 0)));
    CHECK(refused(rondo_tensor_reshape(&result, bad, 1, &one)));
  }
}
