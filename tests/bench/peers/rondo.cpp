// Rondo through its C surface: by default, as a static graph, and with nothing run inline.
#include <rondo/rondo.h>

#include "driver.h"

namespace {

using namespace peers;

// The same as kernel(), on the views that it is given.
int32_t kernel_on_views(const rondo_kernel_call* call) {
  const rondo_args& args = call->args;
  const auto word = [&](uint32_t i) {
    return static_cast<uint64_t*>(args.tensors[i].tensor->data);
  };
  uint64_t hash = args.scalars[0] + 1;
  for (uint32_t i = 0; i < args.tensor_count; ++i) {
    if ((args.tensors[i].access & RONDO_IN) != 0) hash = mix(hash, *word(i));
  }
  *word(args.tensor_count - 1) = hash;
  if (grain != 0) spin(hash);
  return 0;
}

int32_t orchestrate(rondo_orch* orch, const rondo_args* args, void* driver) {
  const rondo_tensor& all = *args->tensors[0].tensor;
  rondo_tensor views[4];
  rondo_arg uses[4];
  for (int i = 0; i < 4; ++i) {
    views[i] = all;
    views[i].shape[0] = 1;
    uses[i] = {&views[i], 0, 0};
  }
  uint64_t id = 0;
  rondo_task submitted{};
  submitted.struct_size = sizeof submitted;
  submitted.args = {uses, &id, 0, 1};
  static_cast<const Driver*>(driver)->for_each_task([&](const Task& task) {
    for (uint32_t i = 0; i < task.access_count; ++i) {
      views[i].data = static_cast<Cell*>(all.data) + task.accesses[i].cell;
      uses[i].access = task.accesses[i].mode;
    }
    id = task.id;
    submitted.args.tensor_count = task.access_count;
    rondo_submit(orch, &submitted, nullptr);
  });
  return 0;
}

void measure_rondo(Driver& driver, const char* name, uint32_t worker_flags,
                   uint32_t callable_flags) {
  rondo_error error;
  const auto check = [&](rondo_status status) {
    if (status == RONDO_OK) return;
    std::fprintf(stderr, "%s\n", error.message);
    std::exit(1);
  };
  rondo_worker_options options{};
  options.struct_size = sizeof options;
  options.core_count = driver.thread_count();
  options.flags = worker_flags;
  rondo_worker* worker = nullptr;
  check(rondo_worker_create(&options, &worker, &error));

  rondo_kernel_desc step{};
  step.struct_size = sizeof step;
  step.fn = kernel_on_views;
  rondo_callable_desc desc{};
  desc.struct_size = sizeof desc;
  desc.flags = callable_flags;
  desc.orchestration = orchestrate;
  desc.user_data = &driver;
  desc.kernels = &step;
  desc.kernel_count = 1;
  rondo_callable* callable = nullptr;
  check(rondo_bind_callable(worker, &desc, &callable, &error));

  rondo_tensor all;
  const int64_t shape[] = {kCellCount, std::size(cells[0].words)};
  rondo_tensor_wrap(&all, cells, RONDO_U64, 2, shape);
  const rondo_arg use{&all, RONDO_INOUT, 0};
  const rondo_args args{&use, nullptr, 1, 0};
  driver.measure(name,
                 [&] { check(rondo_run_prepared(callable, &args, nullptr, nullptr, &error)); });
  rondo_unbind_callable(callable);
  rondo_worker_destroy(worker);
}

}  // namespace

int main(int argc, char** argv) {
  Driver driver(argc, argv);
  measure_rondo(driver, "rondo", 0, 0);
  measure_rondo(driver, "rondo-replay", 0, RONDO_CALLABLE_STATIC_GRAPH);
  measure_rondo(driver, "rondo-scheduled", RONDO_WORKER_NO_INLINE, 0);
}
