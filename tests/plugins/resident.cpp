// A plugin that the loader keeps once it has run, since a thread has a destructor of it to call.
// Its kernel adds BUILD times the number of its calls on that thread.
#include <rondo/plugin.h>

#include <vector>

inline int32_t build_step = BUILD;

namespace {

int32_t add_steps(const rondo_kernel_call* call) {
  thread_local std::vector<int32_t> steps;
  steps.push_back(build_step);
  for (const int32_t one : steps) *static_cast<int32_t*>(call->args.tensors[0].tensor->data) += one;
  return 0;
}

int32_t submit_one(rondo_orch* orch, const rondo_args* args, void* /*user_data*/) {
  rondo_task task{};
  task.struct_size = sizeof task;
  task.args = *args;
  return rondo_submit(orch, &task, nullptr);
}

const rondo_callable_desc* describe() {
  static rondo_kernel_desc kernel;
  static rondo_callable_desc desc;
  kernel.struct_size = sizeof kernel;
  kernel.fn = add_steps;
  desc.struct_size = sizeof desc;
  desc.name = "add";
  desc.orchestration = submit_one;
  desc.kernels = &kernel;
  desc.kernel_count = 1;
  return &desc;
}

}  // namespace

RONDO_PLUGIN_CALLABLES(describe());
