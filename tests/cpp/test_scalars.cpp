// A number arrives as that number, or is refused.
#include <complex>

#include "fixtures.h"

namespace {

// What a kernel reads as its last scalar, having been given `scalars`.
template <class T>
T read_by_kernel(const std::vector<Arg>& scalars) {
  T seen{};
  Program program;
  const Kernel read =
      program.kernel("read", [&](Call& call) { seen = call.scalar<T>(call.scalar_count() - 1); });
  program.orchestration([&](Orch& orch) { orch.submit(Task(read, scalars)); });
  chip(1).bind(program).run();
  return seen;
}

double foreign_sum = 0;
void add_mixed(double real, int64_t whole, const float* by_reference) {
  foreign_sum = real + static_cast<double>(whole) + *by_reference;
}

}  // namespace

TEST_CASE("a scalar is converted to the type that a lambda reads") {
  CHECK(read_by_kernel<double>({2}) == 2.0);
  CHECK(read_by_kernel<float>({0.5, -3L}) == -3.0F);
  CHECK(read_by_kernel<int64_t>({3.0}) == 3);
  CHECK(read_by_kernel<double>({5e-324}) == 5e-324);
  CHECK(read_by_kernel<uint64_t>({UINT64_MAX}) == UINT64_MAX);
  CHECK(read_by_kernel<double>({scalar_bits(0.25)}) == 0.25);
  for (const size_t count : {12, 13, 200}) {
    std::vector<Arg> scalars(count - 1, 0.5);
    scalars.emplace_back(7);
    CHECK(read_by_kernel<double>(scalars) == 7.0);
  }
  CHECK(read_by_kernel<int>(std::vector<Arg>(256, 9)) == 9);

  double seen = 0;
  Program program("reader", [&](Orch&, const Args& args) {
    seen = args.scalar<double>(0) + args.scalar<int>(1) + args.scalar_count();
  });
  chip(1).bind(program).run({10, 200.0});
  CHECK(seen == 212);
}

TEST_CASE("a scalar that its reader cannot hold is refused") {
  for (const double number : {2.5, 1e30, std::numeric_limits<double>::quiet_NaN()})
    check_throws(RONDO_INVALID_ARGUMENT, "not a whole number",
                 [&] { read_by_kernel<int64_t>({number}); });
  check_throws(RONDO_INVALID_ARGUMENT, "does not fit",
               [] { read_by_kernel<int>({3'000'000'000}); });
  check_throws(RONDO_INVALID_ARGUMENT, "does not fit", [] { read_by_kernel<uint8_t>({-1}); });
}

TEST_CASE("a scalar is converted to the type in a foreign signature") {
  Program program;
  const Kernel add = program.foreign("add", &add_mixed, "void(f64 s1,i64  s0, f32 &s2)");
  double whole = 20;
  program.orchestration([&](Orch& orch) { orch.submit(add, {whole, 1, 300}); });
  chip().bind(program).run();
  CHECK(foreign_sum == 321);
  whole = 0.5;
  check_throws(RONDO_INVALID_ARGUMENT, "scalar 0 is not a whole number",
               [&] { chip().bind(program).run(); });
}

TEST_CASE("both parts of a complex number are converted, and a run's are checked") {
  using Complex = std::complex<double>;
  static Complex product;
  Program program;
  const Kernel multiply = program.foreign(
      "multiply", +[](const Complex* a, const Complex* b) { product = *a * *b; },
      "void(c128& s0, c128& r0)");
  program.orchestration([&](Orch& orch) { orch.submit(multiply, {0.5, -3}); });
  const Worker worker = chip();
  const Callable callable = worker.bind(program);
  callable.run({}, {.run_scalars = {scalar_bits(2.0), 0}});
  CHECK(product == Complex(1, -6));
  const Config wrong{.run_scalars = {0, 2}};
  const char* fault = "run scalar 1 was given as an integer";
  check_throws(RONDO_INVALID_ARGUMENT, fault, [&] { callable.run({}, wrong); });
  check_throws(RONDO_INVALID_ARGUMENT, fault, [&] { callable.start({}, wrong); });
}

TEST_CASE("one scalar cannot go to a foreign function as both kinds") {
  check_throws(RONDO_INVALID_ARGUMENT, "scalar 0 is declared both",
               [] { Program().foreign("add", &add_mixed, "void(f64 s0, i64 s0, f32& s1)"); });
}

TEST_CASE("a signature that would hand its function garbage is refused") {
  for (const char* signature :
       {"void(i64 s1, i64 s0, f32& s2)", "void(f32 s1, i64 s0, f32& s2)",
        "void(f64 s1, f64 s0, f32& s2)", "void(f64 s1, i64 s0, f64* t0)",
        "void(f64 s1, i64 s0, f32 s2)", "void(f64 s1, i64 s0)", "void(void)"}) {
    check_throws(RONDO_INVALID_ARGUMENT, "does not match parameter",
                 [&] { Program().foreign("add", &add_mixed, signature); });
  }
  CHECK_NOTHROW(Program().foreign("add", &add_mixed, "void(f64 1, char ',', ptr t0, u64 1)"));
}

TEST_CASE("where only bits arrive, those of the other kind are refused") {
  const Worker worker = chip();
  std::vector<double> values{1};
  check_throws(RONDO_ORCHESTRATION_FAILED, "given as an integer", [&] {
    worker.bind(Program::plugin(RONDO_TEST_PLUGIN, "scale")).run({inout(Tensor(values)), 2});
  });
  const Callable reader = worker.bind(
      one_task([](Call& call) { call.run_scalar<double>(0), call.run_scalar<int>(1); }));
  reader.run({}, {.run_scalars = {scalar_bits(0.5), scalar_bits(-1)}});
  check_throws(RONDO_INVALID_ARGUMENT, "run scalar 0 was given as an integer", [&] {
    reader.run({}, {.run_scalars = {scalar_bits(-2), 1}});
  });
  check_throws(RONDO_INVALID_ARGUMENT, "run scalar 1 does not fit", [&] {
    reader.run({}, {.run_scalars = {0, scalar_bits(3.0)}});
  });
}
