// What a foreign kernel adds to a handwritten one that calls the same function, beside ffi_call
// alone. The calls are the blocks of one task, which keeps the scheduler's share small.
#include <ffi.h>

#include "benchmarks.h"
#include "job.h"

namespace bench {
namespace {

constexpr int kCalls = 200'000;

[[gnu::noinline]] void short_call(int n, double alpha, double* x, int step) {
  *x += alpha * n * step;
}

// The parameters of cblas_dgemm.
[[gnu::noinline]] void long_call(int /*order*/, int /*transpose_a*/, int /*transpose_b*/, int m,
                                 int /*n*/, int /*k*/, double alpha, double* /*a*/, int /*lda*/,
                                 double* /*b*/, int /*ldb*/, double /*beta*/, double* c, int ldc) {
  *c += alpha * m * ldc;
}

int32_t short_kernel(const rondo_kernel_call* call) {
  const rondo_tensor& x = *call->args.tensors[0].tensor;
  short_call(static_cast<int>(x.shape[0]), 1, static_cast<double*>(x.data),
             static_cast<int>(x.strides[0]));
  return 0;
}

int32_t long_kernel(const rondo_kernel_call* call) {
  const rondo_tensor& x = *call->args.tensors[0].tensor;
  auto* data = static_cast<double*>(x.data);
  const auto n = static_cast<int>(x.shape[0]);
  const auto ld = static_cast<int>(x.strides[0]);
  long_call(101, 111, 112, n, n, n, 1, data, ld, data, ld, 1, data, ld);
  return 0;
}

int32_t submit_blocks(rondo_orch* orch, const rondo_args* args, void* /*user_data*/) {
  rondo_task task{};
  task.struct_size = sizeof task;
  task.args = *args;
  task.block_count = kCalls;
  return rondo_submit(orch, &task, nullptr);
}

Sample time_kernel(const Worker& worker, rondo_kernel_desc kernel) {
  kernel.struct_size = sizeof kernel;
  rondo_callable_desc desc{};
  desc.struct_size = sizeof desc;
  desc.orchestration = submit_blocks;
  desc.kernels = &kernel;
  desc.kernel_count = 1;
  double total = 0;
  const int64_t shape[] = {1, 1};
  rondo_tensor x;
  rondo_tensor_wrap(&x, &total, RONDO_F64, 2, shape);
  const rondo_arg use = inout(x);
  const rondo_run_stats stats = run(bench::bind(worker, desc), {&use, nullptr, 1, 0});
  require(total == kCalls, "the kernel's total is wrong");
  return {static_cast<double>(stats.host_wall_ns) / kCalls};
}

template <class... Parameters>
Sample time_bare(void (*function)(Parameters...)) {
  double total = 0;
  int integer = 1;
  double real = 1;
  double* address = &total;
  ffi_type* types[sizeof...(Parameters)];
  void* values[sizeof...(Parameters)];
  unsigned count = 0;
  const auto add = [&](bool is_address, bool is_real) {
    types[count] = is_real ? &ffi_type_double : &ffi_type_sint;
    values[count] = is_real ? static_cast<void*>(&real) : &integer;
    if (is_address) {
      types[count] = &ffi_type_pointer;
      values[count] = &address;
    }
    ++count;
  };
  (add(std::is_pointer_v<Parameters>, std::is_floating_point_v<Parameters>), ...);
  ffi_cif cif;
  require(ffi_prep_cif(&cif, FFI_DEFAULT_ABI, count, &ffi_type_void, types) == FFI_OK, "no cif");

  const double start = now_ns();
  for (int i = 0; i < kCalls; ++i) ffi_call(&cif, FFI_FN(function), nullptr, values);
  const double ns = now_ns() - start;
  require(total == kCalls, "ffi_call's total is wrong");
  return {ns / kCalls};
}

template <class... Parameters>
void compare(void (*function)(Parameters...), rondo_kernel_fn by_hand, const char* signature) {
  const Worker worker = make_worker(0, 1);
  rondo_kernel_desc native{};
  native.fn = by_hand;
  rondo_kernel_desc foreign{};
  foreign.foreign_fn = FFI_FN(function);
  foreign.signature = signature;
  const auto costs =
      medians({[&] { return time_bare(function); }, [&] { return time_kernel(worker, native); },
               [&] { return time_kernel(worker, foreign); }},
              15);
  const double added = costs[2].ns - costs[1].ns;
  print_figure("parameters", sizeof...(Parameters), "");
  print_figure("bare ffi_call", costs[0].ns, "ns");
  print_figure("added by a foreign kernel", added, "ns");
  print_at_most("added / bare", added / costs[0].ns, 2);
}

}  // namespace

void ffi() {
  compare(short_call, short_kernel, "void(i32 t0.shape[0], f64 1, f64* t0, i32 t0.strides[0])");
  compare(long_call, long_kernel,
          "void(i32 101, i32 111, i32 112, i32 t0.shape[0], i32 t0.shape[1], i32 t0.shape[1], "
          "f64 1, f64* t0, i32 t0.ld, f64* t0, i32 t0.ld, f64 1, f64* t0, i32 t0.ld)");
}

}  // namespace bench
