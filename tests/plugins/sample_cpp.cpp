#include <rondo/plugin.h>

#include "sample_kernels.h"

namespace {

struct Even {
  rondo_kernel_desc kernel{};
  rondo_callable_desc desc{};

  Even() {
    kernel.struct_size = sizeof kernel;
    kernel.fn = double_row;
    desc.struct_size = sizeof desc;
    desc.name = "even";
    desc.kernels = &kernel;
    desc.kernel_count = 1;
    desc.orchestration = [](rondo_orch* orch, const rondo_args* args, void*) {
      rondo_task task{};
      task.struct_size = sizeof task;
      task.args = *args;
      return rondo_submit(orch, &task, nullptr);
    };
  }
};

const rondo_callable_desc* even() {
  static const Even instance;
  return &instance.desc;
}

}  // namespace

RONDO_PLUGIN_CALLABLES(even());
