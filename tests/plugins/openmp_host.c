/* openmp_host PLUGIN, under OMP_PROC_BIND=true. The plugin brings OpenMP in, which binds this
 * thread to one processor. Workers must still get all that the process had, and no more. */
#define _GNU_SOURCE
#include <rondo/rondo.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../minimal/check.h"

static void note_affinity(void* out, uint32_t core, int32_t starting) {
  (void)core;
  if (starting) sched_getaffinity(0, sizeof(cpu_set_t), out);
}

static void check_workers_get(const cpu_set_t* allowed, const char* plugin) {
  const rondo_callable_desc desc = {.struct_size = sizeof desc, .library = plugin, .name = "count"};
  rondo_worker_options options = {.struct_size = sizeof options};
  rondo_worker* worker;
  CHECK_OK(rondo_worker_create(&options, &worker, &error));
  const uint32_t core_count = rondo_worker_core_count(worker);
  for (int round = 0; round < 3; ++round) {
    rondo_callable* callable;
    CHECK_OK(rondo_bind_callable(worker, &desc, &callable, &error));
    CHECK_OK(rondo_run_prepared(callable, NULL, NULL, NULL, &error));
    rondo_unbind_callable(callable);
    usleep(10000); /* OpenMP's threads would now run code that is gone. */
  }
  CHECK_OK(rondo_worker_destroy(worker));

  CHECK_OK(rondo_worker_create(&options, &worker, &error));
  CHECK(rondo_worker_core_count(worker) == core_count);
  CHECK_OK(rondo_worker_destroy(worker));

  cpu_set_t of_core;
  options.core_count = 2;
  options.on_thread = note_affinity;
  options.thread_context = &of_core;
  CHECK_OK(rondo_worker_create(&options, &worker, &error));
  CHECK(CPU_EQUAL(&of_core, allowed));
  CHECK_OK(rondo_worker_destroy(worker));
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  cpu_set_t allowed;
  if (fork() == 0) { /* As under `taskset`. */
    CPU_ZERO(&allowed);
    CPU_SET(sched_getcpu(), &allowed);
    CHECK(sched_setaffinity(0, sizeof allowed, &allowed) == 0);
    check_workers_get(&allowed, argv[1]);
    return 0;
  }
  CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
  check_workers_get(&allowed, argv[1]);
  int status = -1;
  wait(&status);
  CHECK(status == 0);
  return 0;
}
