/* pod_job CASE PLUGIN OTHER_BUILD: what takes a whole MPI job of three ranks, begun by the caller.
 */
#include <mpi.h>
#include <rondo/rondo.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "minimal/check.h"

enum { ADD = 3, AWAIT_CANCEL = 8, HANG = 9, FAIL_OR_HANG = 15 }; /* As in support/child_plugin.h. */

static int world_rank;

static rondo_status make_pod(MPI_Comm communicator, rondo_worker** out) {
  const rondo_worker_options options = {.struct_size = sizeof options,
                                        .level = RONDO_LEVEL_POD,
                                        .core_count = 1,
                                        .child_count = 1,
                                        .communicator = MPI_Comm_c2f(communicator)};
  return rondo_worker_create(&options, out, &error);
}

static int32_t send_to_rank_1(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const uint32_t target = 1;
  const rondo_task task = {
      .struct_size = sizeof task, .args = *args, .targets = &target, .target_count = 1};
  return rondo_submit(orch, &task, NULL);
}

static rondo_status run_with(rondo_worker* pod, const char* plugin,
                             rondo_orchestration_fn orchestration, const rondo_call_config* config,
                             uint64_t what, const rondo_tensor* view) {
  const rondo_callable_desc child = {
      .struct_size = sizeof child, .name = "host", .library = plugin};
  const rondo_kernel_desc kernel = {.struct_size = sizeof kernel, .child = &child};
  const rondo_callable_desc desc = {.struct_size = sizeof desc,
                                    .orchestration = orchestration,
                                    .kernels = &kernel,
                                    .kernel_count = 1};
  const uint64_t scalars[] = {what, 5};
  const rondo_args args = {&(rondo_arg){view, RONDO_INOUT, 0}, scalars, view != NULL, 2};
  rondo_callable* callable = NULL;
  rondo_status status = rondo_bind_callable(pod, &desc, &callable, &error);
  if (status == RONDO_OK) status = rondo_run_prepared(callable, &args, config, NULL, &error);
  rondo_unbind_callable(callable);
  return status;
}

static rondo_status request(rondo_worker* pod, const char* plugin, uint64_t what,
                            const rondo_tensor* view) {
  return run_with(pod, plugin, send_to_rank_1, NULL, what, view);
}

/* Two of the three, backwards, twice over, beside a receive of the caller's that takes any tag. */
static void use_own_communicator(const char* plugin) {
  MPI_Comm pair;
  MPI_Comm_split(MPI_COMM_WORLD, world_rank != 0 ? 0 : MPI_UNDEFINED, -world_rank, &pair);
  if (pair == MPI_COMM_NULL) {
    rondo_worker* none = NULL;
    CHECK_FAILS(make_pod(pair, &none), RONDO_INVALID_ARGUMENT, "communicator");
    return;
  }
  int heard = 0;
  MPI_Request pending;
  MPI_Irecv(&heard, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, pair, &pending);
  for (int round = 0; round < 2; ++round) {
    rondo_worker* pod = NULL;
    CHECK(make_pod(pair, &pod) == RONDO_OK && rondo_worker_child_count(pod) == 2);
    CHECK(rondo_worker_rank(pod) == (uint32_t)(2 - world_rank));
    int64_t x = 1;
    rondo_tensor view;
    rondo_tensor_wrap(&view, &x, RONDO_I64, 1, (int64_t[]){1});
    if (rondo_worker_rank(pod) == 0) {
      CHECK(request(pod, plugin, ADD, &view) == RONDO_OK && x == 6);
      CHECK_FAILS(rondo_worker_serve(pod, &error), RONDO_INVALID_STATE, "other than 0");
    } else {
      CHECK_FAILS(request(pod, plugin, ADD, &view), RONDO_INVALID_STATE, "only serves");
    }
    CHECK(rondo_worker_destroy(pod) == RONDO_OK);
  }
  MPI_Send(&world_rank, 1, MPI_INT, world_rank - 1, 0, pair);
  MPI_Wait(&pending, MPI_STATUS_IGNORE);
  CHECK(heard == 3 - world_rank);
}

/* One name, which leads to another build on rank 2. */
static void refuse_other_builds(const char* plugin, const char* other) {
  char folder[] = "/tmp/rondo-pod-XXXXXX";
  CHECK(mkdtemp(folder) != NULL && chdir(folder) == 0);
  CHECK(symlink(world_rank == 2 ? other : plugin, "child.so") == 0);
  rondo_worker* pod = NULL;
  CHECK(make_pod(MPI_COMM_WORLD, &pod) == RONDO_OK);
  if (world_rank == 0) {
    CHECK_FAILS(request(pod, "./child.so", 0, NULL), RONDO_INVALID_ARGUMENT,
                "ranks 0 and 2 hold different builds");
    CHECK(request(pod, plugin, 0, NULL) == RONDO_OK);
  }
  CHECK(rondo_worker_destroy(pod) == RONDO_OK && unlink("child.so") == 0 && rmdir(folder) == 0);
}

/* Rank 0 sends one number to rank 1, whose input is empty and whose output is its first block. */
static int32_t exchange_unevenly(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  rondo_tensor inputs[2] = {*args->tensors[0].tensor}, outputs[2];
  outputs[1] = *args->tensors[1].tensor;
  rondo_tensor_slice(&inputs[1], &outputs[1], 0, 0, 0, 1);
  rondo_tensor_slice(&outputs[0], &inputs[0], 0, 0, 0, 1);
  return rondo_submit_collective(orch, &(rondo_collective){.struct_size = sizeof(rondo_collective),
                                                           .kind = RONDO_ALL_TO_ALL,
                                                           .inputs = inputs,
                                                           .outputs = outputs,
                                                           .splits = (int64_t[]){0, 1, 0, 0},
                                                           .member_count = 2});
}

static void keep_empty_views_apart(void) {
  rondo_worker* pod = NULL;
  CHECK_OK(make_pod(MPI_COMM_WORLD, &pod));
  if (world_rank == 0) {
    int64_t x = 9;
    rondo_tensor view, resident;
    rondo_tensor_wrap(&view, &x, RONDO_I64, 1, (int64_t[]){1});
    CHECK_OK(rondo_malloc(pod, 2, RONDO_I64, 1, view.shape, &resident, &error));
    const rondo_callable_desc desc = {.struct_size = sizeof desc,
                                      .orchestration = exchange_unevenly};
    const rondo_arg uses[] = {{&view, RONDO_IN, 0}, {&resident, RONDO_OUT, 0}};
    rondo_callable* callable = NULL;
    CHECK_OK(rondo_bind_callable(pod, &desc, &callable, &error));
    CHECK_OK(rondo_run_prepared(callable, &(rondo_args){uses, NULL, 2, 0}, NULL, NULL, &error));
    x = 0;
    CHECK(rondo_copy(pod, &view, &resident, &error) == RONDO_OK && x == 9);
    rondo_unbind_callable(callable);
  }
  CHECK_OK(rondo_worker_destroy(pod));
}

static void fail_together(void) {
  rondo_worker* pod = NULL;
  if (world_rank == 1) setenv("PTO2_RING_HEAP", "lots", 1);
  CHECK_FAILS(make_pod(MPI_COMM_WORLD, &pod), RONDO_INVALID_ARGUMENT, "PTO2_RING_HEAP");
  unsetenv("PTO2_RING_HEAP");
}

static void send_over_2_gib(const char* plugin) {
  const int64_t count = (INT64_C(1) << 28) + 2;
  rondo_worker* pod = NULL;
  CHECK(make_pod(MPI_COMM_WORLD, &pod) == RONDO_OK);
  if (world_rank == 0) {
    int64_t* data = calloc((size_t)count, sizeof *data);
    CHECK(data != NULL);
    data[count / 2] = 20, data[count - 1] = 30;
    rondo_tensor whole, resident, sample, result;
    rondo_tensor_wrap(&whole, data, RONDO_I64, 1, &count);
    CHECK(rondo_malloc(pod, 2, RONDO_I64, 1, &count, &resident, &error) == RONDO_OK);
    CHECK(rondo_copy(pod, &resident, &whole, &error) == RONDO_OK);
    rondo_tensor_slice(&sample, &resident, 0, count / 2, count, count / 2 - 1);
    rondo_tensor_slice(&result, &whole, 0, 0, 2, 1);
    CHECK(request(pod, plugin, ADD, &sample) == RONDO_OK);
    CHECK(rondo_copy(pod, &result, &sample, &error) == RONDO_OK && data[0] == 25 && data[1] == 35);
    free(data);
  }
  CHECK(rondo_worker_destroy(pod) == RONDO_OK);
}

/* Rank 0 would wait for ever. */
static void lose_rank_1(const char* plugin, int is_killed) {
  rondo_worker* pod = NULL;
  CHECK(make_pod(MPI_COMM_WORLD, &pod) == RONDO_OK);
  if (world_rank == 1 && is_killed) (void)raise(SIGKILL);
  if (world_rank == 0) request(pod, plugin, AWAIT_CANCEL, NULL);
  if (world_rank != 1) rondo_worker_destroy(pod);
}

static int pids[3];

/* The other ranks are left waiting for it, rank 0's own host among them. */
static int32_t stop_rank_1_and_sum(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  rondo_tensor parts[3];
  for (int64_t rank = 0; rank < 3; ++rank)
    rondo_tensor_slice(&parts[rank], args->tensors[0].tensor, 0, rank, rank + 1, 1);
  kill(pids[1], SIGSTOP);
  usleep(20000);
  return rondo_submit_collective(orch, &(rondo_collective){.struct_size = sizeof(rondo_collective),
                                                           .kind = RONDO_ALL_REDUCE,
                                                           .inputs = parts,
                                                           .outputs = parts,
                                                           .member_count = 3});
}

static void outwait_a_stopped_rank(const char* plugin) {
  MPI_Allgather(&(int){getpid()}, 1, MPI_INT, pids, 1, MPI_INT, MPI_COMM_WORLD);
  rondo_worker* pod = NULL;
  CHECK_OK(make_pod(MPI_COMM_WORLD, &pod));
  if (world_rank == 0) {
    int64_t x[3] = {1, 2, 3};
    rondo_tensor view;
    rondo_tensor_wrap(&view, x, RONDO_I64, 1, (int64_t[]){3});
    const rondo_call_config config = {.struct_size = sizeof config, .timeout_ms = 2000};
    CHECK(run_with(pod, plugin, stop_rank_1_and_sum, &config, 0, &view) == RONDO_TIMED_OUT);
    CHECK_FAILS(request(pod, plugin, ADD, &view), RONDO_CHILD_LOST, "no answer from ranks 0, 1, 2");
    kill(pids[1], SIGCONT);
    rondo_status status = RONDO_CHILD_LOST;
    while (status == RONDO_CHILD_LOST) status = request(pod, plugin, ADD, &view);
    CHECK(status == RONDO_OK && x[0] == 6 && x[2] == 8); /* The late sums were dropped. */
  }
  CHECK_OK(rondo_worker_destroy(pod));
}

/* Asks until rank 1, which has been continued, has given its late answer. */
static void resume_rank_1(rondo_worker* pod, const rondo_tensor* to, const rondo_tensor* from) {
  kill(pids[1], SIGCONT);
  rondo_status status = RONDO_CHILD_LOST;
  while (status == RONDO_CHILD_LOST) status = rondo_copy(pod, to, from, &error);
  CHECK_OK(status);
}

static void stop_rank_1(void) {
  kill(pids[1], SIGSTOP);
  usleep(100000);
}

static void call_a_stopped_rank(const char* plugin) {
  enum { COUNT = 3 << 20 }; /* More than one piece of a copy. */
  MPI_Allgather(&(int){getpid()}, 1, MPI_INT, pids, 1, MPI_INT, MPI_COMM_WORLD);
  rondo_worker* pod = NULL;
  setenv("RONDO_POD_PATIENCE_MS", "soon", 1);
  CHECK_FAILS(make_pod(MPI_COMM_WORLD, &pod), RONDO_INVALID_ARGUMENT, "RONDO_POD_PATIENCE_MS");
  setenv("RONDO_POD_PATIENCE_MS", "2500", 1);
  CHECK_OK(make_pod(MPI_COMM_WORLD, &pod));
  if (world_rank == 0) {
    static int64_t x[COUNT];
    rondo_tensor view, resident, spare, first;
    rondo_tensor_wrap(&view, x, RONDO_I64, 1, (int64_t[]){COUNT});
    CHECK_OK(rondo_malloc(pod, 2, RONDO_I64, 1, view.shape, &resident, &error));
    CHECK_OK(rondo_malloc(pod, 2, RONDO_I64, 1, view.shape, &spare, &error));
    for (int64_t i = 0; i < COUNT; ++i) x[i] = i;
    CHECK_OK(rondo_copy(pod, &resident, &view, &error));

    stop_rank_1();
    memset(x, 0, sizeof x);
    CHECK_FAILS(rondo_copy(pod, &view, &resident, &error), RONDO_CHILD_LOST,
                "rank 1 does not answer");
    rondo_tensor_slice(&first, &resident, 0, 0, 1, 1);
    resume_rank_1(pod, &first, &first);
    CHECK(x[1] == 0); /* The late piece did not reach the caller's memory. */

    stop_rank_1();
    CHECK_OK(rondo_free(pod, &spare, &error));
    resume_rank_1(pod, &first, &first);

    stop_rank_1();
    CHECK_FAILS(request(pod, plugin, ADD, &first), RONDO_CHILD_LOST, "rank 1 does not answer");
    resume_rank_1(pod, &view, &resident);
    for (int64_t i = 0; i < COUNT; ++i) CHECK(x[i] == i);
    CHECK_OK(request(pod, plugin, ADD, &first));
  }
  CHECK_OK(rondo_worker_destroy(pod));
}

static int32_t send_and_cancel(rondo_orch* orch, const rondo_args* args, void* user_data) {
  send_to_rank_1(orch, args, user_data);
  usleep(500000);
  rondo_cancel_token_trigger(rondo_orch_run_data(orch));
  return 0;
}

static int32_t send_to_two(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const rondo_task task = {.struct_size = sizeof task, .args = *args};
  return rondo_submit_group(orch, (const rondo_task*[]){&task, &task}, 2, 0, NULL);
}

/* A rank's resident tensors are its host's, so they outlive the chip that is killed. */
static void end_stuck_chips(const char* plugin) {
  rondo_worker* pod = NULL;
  CHECK_OK(make_pod(MPI_COMM_WORLD, &pod));
  if (world_rank == 0) {
    int64_t x = 7;
    rondo_tensor view, resident;
    rondo_tensor_wrap(&view, &x, RONDO_I64, 1, (int64_t[]){1});
    CHECK_OK(rondo_malloc(pod, 2, RONDO_I64, 1, view.shape, &resident, &error));
    CHECK_OK(rondo_copy(pod, &resident, &view, &error));
    rondo_call_config config = {.struct_size = sizeof config};
    CHECK_OK(rondo_cancel_token_create(&config.cancel));
    config.run_data = config.cancel;
    CHECK(run_with(pod, plugin, send_and_cancel, &config, HANG, NULL) == RONDO_CANCELLED);
    rondo_cancel_token_destroy(config.cancel);
    x = 0;
    CHECK(run_with(pod, plugin, send_to_two, NULL, FAIL_OR_HANG, &view) == RONDO_KERNEL_FAILED);
    CHECK_OK(request(pod, plugin, ADD, &resident));
    CHECK(rondo_copy(pod, &view, &resident, &error) == RONDO_OK && x == 12);
  }
  CHECK_OK(rondo_worker_destroy(pod));
}

int main(int argc, char** argv) {
  int level = 0;
  CHECK(argc == 4);
  const int is_single = strcmp(argv[1], "single") == 0;
  MPI_Init_thread(&argc, &argv, is_single ? MPI_THREAD_SINGLE : MPI_THREAD_SERIALIZED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
  rondo_worker* pod = NULL;
  if (is_single) {
    CHECK_FAILS(make_pod(MPI_COMM_WORLD, &pod), RONDO_INVALID_STATE, "only MPI_THREAD_SINGLE");
  } else if (strcmp(argv[1], "foreign") == 0) {
    CHECK_FAILS(make_pod(MPI_COMM_WORLD, &pod), RONDO_INVALID_STATE, "4 processes (PMI_SIZE)");
    CHECK(make_pod(MPI_COMM_SELF, &pod) == RONDO_OK && rondo_worker_destroy(pod) == RONDO_OK);
  } else if (strcmp(argv[1], "ordinary") == 0) {
    use_own_communicator(argv[2]);
    keep_empty_views_apart();
    fail_together();
    refuse_other_builds(argv[2], argv[3]);
  } else if (strcmp(argv[1], "stopped") == 0) {
    outwait_a_stopped_rank(argv[2]);
  } else if (strcmp(argv[1], "silent") == 0) {
    call_a_stopped_rank(argv[2]);
  } else if (strcmp(argv[1], "stuck") == 0) {
    end_stuck_chips(argv[2]);
  } else if (strcmp(argv[1], "huge") == 0) {
    send_over_2_gib(argv[2]);
  } else {
    lose_rank_1(argv[2], strcmp(argv[1], "killed") == 0);
  }
  return MPI_Finalize();
}
