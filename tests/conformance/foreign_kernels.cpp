#include <bit>
#include <cmath>
#include <complex>
#include <tuple>

#include "support/harness.h"

using namespace harness;

namespace {

int32_t submit_one(rondo_orch* orch, const rondo_args* args, void* blocks) {
  auto task = sized<rondo_task>();
  task.args = *args;
  task.block_count = *static_cast<uint32_t*>(blocks);
  return rondo_submit(orch, &task, nullptr);
}

struct Setup {
  uint32_t blocks = 1;
  uint64_t scratch_bytes = 0;
  std::vector<uint64_t> run_scalars;
  const rondo_allocator* allocator = nullptr;
};

// Binds `function` as the only kernel, and runs one task of it. A refused bind is the outcome too.
template <class Function>
Outcome call(Function* function, const char* signature, const Arguments& arguments = {},
             Setup setup = {}) {
  auto kernel = sized<rondo_kernel_desc>();
  kernel.name = "foreign";
  kernel.foreign_fn = reinterpret_cast<void (*)()>(function);
  std::string text = signature;
  kernel.signature = text.c_str();
  kernel.scratch_bytes = setup.scratch_bytes;
  auto desc = sized<rondo_callable_desc>();
  desc.orchestration = submit_one;
  desc.user_data = &setup.blocks;
  desc.kernels = &kernel;
  desc.kernel_count = 1;

  Chip chip({.cores = 1, .allocator = setup.allocator});
  Outcome outcome;
  rondo_callable* callable = nullptr;
  outcome.status = rondo_bind_callable(chip, &desc, &callable, &outcome.error);
  if (outcome.status != RONDO_OK) return outcome;
  std::fill(text.begin(), text.end(), '#');  // Binding has copied it.
  auto config = rings();
  config.run_scalars = setup.run_scalars.data();
  config.run_scalar_count = setup.run_scalars.size();
  outcome.status = rondo_run_prepared(callable, arguments.get(), &config, nullptr, &outcome.error);
  rondo_unbind_callable(callable);
  return outcome;
}

// A function of any parameters, which remembers each call.
template <class... Parameters>
struct Spy {
  using Calls = std::vector<std::tuple<Parameters...>>;
  static inline Calls calls;
  Spy() { calls.clear(); }
  static void function(Parameters... values) { calls.emplace_back(values...); }
  bool saw(const Calls& expected) const { return calls == expected; }
};

uint64_t bits(double value) { return std::bit_cast<uint64_t>(value); }
uint64_t bits(int64_t value) { return static_cast<uint64_t>(value); }

}  // namespace

TEST_CASE("every number type reaches a foreign function, in registers and on the stack") {
  const Spy<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, float, double,
            char>
      spy;
  CHECK_OK(
      call(spy.function,
           "void(i8 s0, i16 s0, i32 s0, i64 s0, u8 s1, u16 s1, u32 s1, u64 s0, f32 s2, f64 r0, "
           "char s1)",
           {{}, {bits(int64_t{-128}), 255, bits(0.25)}}, {.run_scalars = {bits(-1e300)}}));
  CHECK_OK(call(spy.function,
                "void(i8 -1, i16 -2, i32 -3, i64 -4, u8 5, u16 6, u32 7, u64 8, f32 -0.5, f64 10, "
                "char 'L')"));
  CHECK(spy.saw({{-128, -128, -128, -128, 255, 255, 255, UINT64_MAX - 127, 0.25F, -1e300, '\xFF'},
                 {-1, -2, -3, -4, 5, 6, 7, 8, -0.5F, 10.0, 'L'}}));
}

TEST_CASE("a foreign function is given a view's data and geometry") {
  double data[100];
  const Spy<double*, void*, int32_t, int64_t, double, int32_t, void*> spy;
  CHECK_OK(call(
      spy.function,
      "void(f64* t0, ptr t0, i32 t0.shape[1], i64 t0.strides[0], f64 t0.size, i32 t0.ld, ptr 0)",
      {{inout(strided(data + 50, RONDO_F64, {2, 3, 4}, {-40, 10, 1}))}}));
  CHECK(spy.saw({{data + 50, data + 50, 3, -40, 24.0, 10, nullptr}}));
}

TEST_CASE("each block is given its index, scratch memory, and fresh copies by reference") {
  static std::vector<int> seen;
  seen.clear();
  auto* function = +[](int index, int* count, double* literal, int64_t* scratch) {
    *scratch = 1;
    seen.push_back(index + 10 * *count + 100 * static_cast<int>(*literal));
    *count = 0;
    *literal = 0;
  };
  CHECK_OK(call(function, "void(i32 block_index, i32& block_count, f64& 7, i64* scratch)", {},
                {.blocks = 3, .scratch_bytes = 8}));
  std::sort(seen.begin(), seen.end());
  CHECK(seen == std::vector{730, 731, 732});
}

TEST_CASE("only a status result can fail the run") {
  auto* echo = +[](int code) { return code; };
  CHECK_OK(call(echo, "status(i32 0)"));
  CHECK_OK(call(echo, "i32(i32 5)"));
  CHECK_OK(call(
      +[] { return 2.5; }, "f64()"));
  const Outcome outcome = call(echo, "status(i32 -4)");
  CHECK(outcome.status == RONDO_KERNEL_FAILED);
  CHECK(outcome.error.user_code == -4);
  CHECK(outcome.error.task == 1);
}

TEST_CASE("a bad argument is refused before the foreign function is called") {
  float data[12];
  const Arguments arguments({in(strided(data, RONDO_F32, {3, 4}, {1, 3})),
                             in(strided(data, RONDO_F32, {int64_t{1} << 31}, {0})),
                             in(strided(data + 3, RONDO_F32, {4}, {-1}))},
                            {uint64_t{1} << 31, bits(int64_t{-1}), bits(1e39)});
  const std::pair<const char*, const char*> cases[] = {
      {"void(f64* t0)", "parameter 1 (f64* t0): the tensor's dtype is f32, not f64"},
      {"void(f32* t2)", "parameter 1 (f32* t2): the view is not contiguous: strides[0] is -1"},
      {"void(i8 1, ptr t3 )", "parameter 2 (ptr t3): missing"},
      {"void(i32 s3)", "the task's scalar count is 3"},
      {"void(i32 r0)", "the run's scalar count is 0"},
      {"void(i32 t0.shape[2])", "ndim is 2"},
      {"void(i32 t0.ld)", "the last stride is 3"},
      {"void(i32 t1.ld)", "has no rows"},
      {"void(i32& s0)", "2147483648 does not fit i32"},
      {"void(u32 s1)", "-1 does not fit u32"},
      {"void(char s0)", "does not fit char"},
      {"void(f32 s2)", "does not fit f32"},
      {"void(i32 t1.size)", "2147483648 does not fit i32"},
      {"void(u64 t2.strides[0])", "-1 does not fit u64"}};
  const Spy<> spy;
  for (const auto& [signature, message] : cases) {
    const Outcome outcome = call(spy.function, signature, arguments);
    CHECK(outcome.status == RONDO_INVALID_ARGUMENT);
    CHECK(outcome.error.task == 1);
    CHECK_THAT(outcome.message(), contains(message));
  }
  CHECK(spy.saw({}));
}

TEST_CASE("a view is refused if it has a gap that the signature does not pass") {
  double data[200];
  const Spy<> spy;
  const auto takes = [&](const std::string& names, Extents shape, Extents strides) {
    const std::string signature = "void(ptr t0" + names + ")";
    const Outcome outcome = call(spy.function, signature.c_str(),
                                 {{in(strided(data + 100, RONDO_F64, shape, strides))}});
    if (outcome.status != RONDO_OK) CHECK_THAT(outcome.message(), contains("not contiguous"));
    return outcome.status == RONDO_OK;
  };
  for (const char* names : {"", ", i64 t0.size", ", i64 t0.shape[0]"}) {
    CHECK(takes(names, {3, 4}, {4, 1}));
    CHECK(takes(names, {1, 3, 1}, {0, 1, -7}));
    CHECK(takes(names, {0, 3}, {5, 2}));
    CHECK_FALSE(takes(names, {3}, {2}));
    CHECK_FALSE(takes(names, {3}, {-1}));
    CHECK_FALSE(takes(names, {3}, {0}));
    CHECK_FALSE(takes(names, {3, 4}, {5, 1}));
    CHECK_FALSE(takes(names, {3, 4}, {1, 3}));
  }
  CHECK(takes(", i64 t0.strides[0]", {3, 4}, {9, 1}));
  CHECK_FALSE(takes(", i64 t0.strides[0]", {3, 4}, {1, 3}));
  CHECK(takes(", i64 t0.strides[1]", {3, 4}, {1, 9}));  // By columns.
  CHECK_FALSE(takes(", i64 t0.strides[1]", {3, 4}, {8, 2}));
  CHECK(takes(", i64 t0.strides[1], i64 t0.size", {3, 4}, {8, 2}));
  CHECK(takes(", i64 t0.strides[0], i64 t0.strides[1]", {3, 4}, {-9, 2}));
  CHECK(takes(", i64 t0.ld", {2, 3, 4}, {15, 5, 1}));
  CHECK_FALSE(takes(", i64 t0.ld", {2, 3, 4}, {20, 5, 1}));

  const rondo_tensor gapped = strided(data, RONDO_F64, {3, 4}, {5, 1});
  CHECK_THAT(
      call(spy.function, "void(ptr t0, ptr t1, i32 t0.ld)", {{in(gapped), in(gapped)}}).message(),
      contains("parameter 2 (ptr t1): the view is not contiguous"));
}

TEST_CASE("a dimension of length 1 or 0 is given a stride that BLAS accepts") {
  double data[20];
  const auto passed = [&](const std::string& source, Extents shape, Extents strides) {
    const Spy<void*, int64_t> spy;
    const Outcome outcome = call(spy.function, ("void(ptr t0, i64 " + source + ")").c_str(),
                                 {{in(strided(data + 10, RONDO_F64, shape, strides))}});
    return outcome.status == RONDO_OK ? std::get<1>(spy.calls.at(0)) : -1;
  };
  CHECK(passed("t0.ld", {1, 3}, {0, 1}) == 3);
  CHECK(passed("t0.ld", {1, 3}, {1, 1}) == 3);
  CHECK(passed("t0.ld", {3, 1}, {1, 0}) == 1);
  CHECK(passed("t0.ld", {3, 1}, {2, 7}) == 2);
  CHECK(passed("t0.ld", {3, 0}, {0, 0}) == 1);
  CHECK(passed("t0.ld", {0, 3}, {0, 0}) == 3);
  CHECK(passed("t0.strides[0]", {1}, {0}) == 1);
  CHECK(passed("t0.strides[0]", {1, 3}, {0, 1}) == 3);
  CHECK(passed("t0.strides[1]", {3, 1}, {1, 1}) == 3);
  CHECK(passed("t0.strides[1]", {2, 1, 4}, {4, 0, 1}) == 4);
  // Rows that repeat, overlap or go backwards have no leading dimension.
  for (const int64_t stride : {0, 2, -3}) CHECK(passed("t0.ld", {2, 3}, {stride, 1}) == -1);
}

TEST_CASE("infinity fits f32") {
  const Spy<float> spy;
  CHECK_OK(call(spy.function, "void(f32 s0)", {{}, {bits(double{INFINITY})}}));
  CHECK(spy.saw({{INFINITY}}));
}

TEST_CASE("a bad signature is refused at bind, with its kernel and column") {
  for (const char* signature : {"void(i33 1)", "void(ptr scratch)"}) {
    const Outcome outcome = call(Spy<>::function, signature);
    CHECK(outcome.status == RONDO_INVALID_ARGUMENT);
    CHECK(outcome.error.task == 0);
    CHECK_THAT(outcome.message(), contains("foreign"));
    CHECK_THAT(outcome.message(), contains("column 6"));
  }
}

TEST_CASE("a foreign call allocates nothing") {
  TrackingAllocator once;
  TrackingAllocator often;
  auto* function = +[](int) {};
  CHECK_OK(call(function, "void(i32 block_index)", {}, {.blocks = 2, .allocator = once.hooks()}));
  CHECK_OK(call(function, "void(i32 block_index)", {}, {.blocks = 99, .allocator = often.hooks()}));
  CHECK(once.request_count() == often.request_count());
  CHECK(often.balanced());
}

TEST_CASE("a foreign function takes complex and boolean views and numbers") {
  using Complex = std::complex<double>;
  auto* scale = +[](const Complex* by, const std::complex<float>* plus, Complex* values,
                    bool* flags, bool flag) {
    values[1] = values[1] * *by + Complex(*plus);
    *flags = flag;
  };
  const char* signature = "void(c128& s0, c64& -0.5, c128* t0, bool* t1, bool s2)";
  Complex values[] = {{}, {1, 2}};
  bool flag = false;
  const Uses uses{inout(strided(values, RONDO_C128, {2}, {1})),
                  out(strided(&flag, RONDO_BOOL, {}, {}))};
  CHECK_OK(call(scale, signature, {uses, {bits(3.0), bits(4.0), 1}}));
  CHECK((values[1] == Complex(-5.5, 10) && flag));
  CHECK_THAT(call(scale, signature, {uses, {0, 0, 2}}).message(), contains("2 does not fit bool"));
  CHECK_THAT(call(scale, signature, {uses, {0}}).message(), contains("parameter 1"));
  CHECK_THAT(call(scale, "void(c64* t0)", {uses}).message(), contains("dtype is c128, not c64"));
  CHECK_THAT(call(scale, "void(c64 1)").message(), contains("by address"));
}

TEST_CASE("ld_col is the leading dimension of a column-major view, and refuses any other") {
  double data[200];
  const auto passed = [&](Extents shape, Extents strides) {
    const Spy<double*, int64_t> spy;
    const Outcome outcome = call(spy.function, "void(f64* t0, i64 t0.ld_col)",
                                 {{in(strided(data + 100, RONDO_F64, shape, strides))}});
    return outcome.status == RONDO_OK ? std::get<1>(spy.calls.at(0)) : -1;
  };
  CHECK(passed({3, 4}, {1, 10}) == 10);
  CHECK(passed({3, 4, 2}, {1, 10, 40}) == 10);
  CHECK(passed({3, 1}, {1, 1}) == 3);
  CHECK(passed({1, 4}, {7, 2}) == 2);
  CHECK(passed({0, 4}, {0, 0}) == 1);
  CHECK(passed({3, 4}, {4, 1}) == -1);
  CHECK(passed({3, 4, 2}, {1, 10, 50}) == -1);
  CHECK(passed({3}, {1}) == -1);
  for (const int64_t stride : {0, 2, -3}) CHECK(passed({3, 4}, {1, stride}) == -1);
}
