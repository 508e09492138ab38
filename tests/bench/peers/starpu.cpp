// StarPU with implicit dependencies.
#include <starpu.h>

#include "driver.h"

namespace {

using namespace peers;

starpu_data_handle_t handles[kCellCount];

void check_starpu(int code) {
  if (code == 0) return;
  std::fprintf(stderr, "StarPU failed with %d\n", code);
  std::exit(1);
}

void submit_to_starpu(starpu_codelet& codelet, Task& task) {
  starpu_task* made = starpu_task_create();
  made->cl = &codelet;
  made->cl_arg = &task;
  made->nbuffers = static_cast<int>(task.access_count);
  for (uint32_t i = 0; i < task.access_count; ++i) {
    const auto [cell, mode] = task.accesses[i];
    made->handles[i] = handles[cell];
    made->modes[i] = mode == kIn ? STARPU_R : mode == kOut ? STARPU_W : STARPU_RW;
  }
  check_starpu(starpu_task_submit(made));
}

}  // namespace

int main(int argc, char** argv) {
  const Driver driver(argc, argv);
  starpu_conf settings;
  starpu_conf_init(&settings);
  settings.ncpus = static_cast<int>(driver.thread_count());
  settings.sched_policy_name = "lws";
  check_starpu(starpu_init(&settings));
  starpu_codelet codelet;
  starpu_codelet_init(&codelet);
  codelet.where = STARPU_CPU;
  codelet.nbuffers = STARPU_VARIABLE_NBUFFERS;
  // There is one memory node, so the data stays in `cells`.
  codelet.cpu_funcs[0] = [](void** /*buffers*/, void* task) { kernel(*static_cast<Task*>(task)); };
  for (int i = 0; i < kCellCount; ++i) {
    starpu_variable_data_register(&handles[i], STARPU_MAIN_RAM,
                                  reinterpret_cast<uintptr_t>(&cells[i]), sizeof(Cell));
  }

  std::vector<Task> kept(driver.task_count());
  driver.measure("starpu", [&] {
    driver.for_each_task(
        [&](const Task& task) { submit_to_starpu(codelet, kept[task.id] = task); });
    check_starpu(starpu_task_wait_for_all());
  });

  for (starpu_data_handle_t handle : handles) starpu_data_unregister(handle);
  starpu_shutdown();
}
