/* On a host, each shard runs in the child that its rank names, and a missing child is refused. */
#include <rondo/rondo.h>
#include <unistd.h>

#include "../minimal/check.h"

static int64_t by_target[3], by_shard[3];

static int32_t note_process(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)orch, (void)user_data;
  const rondo_tensor* out = args->tensors[0].tensor;
  for (int64_t at = 0; at < out->shape[0]; ++at) ((int64_t*)out->data)[at] = getpid();
  return 0;
}

static int32_t orchestrate(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)args, (void)user_data;
  rondo_tensor view;
  const rondo_arg use = {&view, RONDO_OUT, 0};
  const rondo_task task = {.struct_size = sizeof task, .args = {&use, NULL, 1, 0}};
  for (uint32_t child = 0; child < 3; ++child) {
    rondo_task aimed = task;
    aimed.targets = &child;
    aimed.target_count = 1;
    rondo_tensor_wrap(&view, &by_target[child], RONDO_I64, 1, (int64_t[]){1});
    rondo_submit(orch, &aimed, NULL);
  }
  rondo_tensor_wrap(&view, by_shard, RONDO_I64, 1, (int64_t[]){3});
  const rondo_sharding sharding = {.struct_size = sizeof sharding,
                                   .tensor_count = 1,
                                   .mesh = rondo_orch_run_data(orch),
                                   .placements = (int32_t[]){0}};
  rondo_submit_shards(orch, &task, &sharding, NULL);
  return 0;
}

static rondo_status run_over(rondo_callable* callable, int64_t first, int64_t second) {
  const rondo_mesh_desc desc = {.struct_size = sizeof desc,
                                .dim_count = 1,
                                .rank_count = 2,
                                .shape = (int64_t[]){2},
                                .names = (const char*[]){"chip"},
                                .ranks = (int64_t[]){first, second}};
  rondo_mesh* mesh;
  CHECK_OK(rondo_mesh_create(&desc, &mesh, &error));
  const rondo_call_config config = {.struct_size = sizeof config, .run_data = mesh};
  const rondo_status status = rondo_run_prepared(callable, NULL, &config, NULL, &error);
  rondo_mesh_destroy(mesh);
  return status;
}

int main(void) {
  const rondo_worker_options options = {.struct_size = sizeof options,
                                        .level = RONDO_LEVEL_HOST,
                                        .core_count = 1,
                                        .child_count = 3,
                                        .flags = RONDO_WORKER_FORK};
  const rondo_callable_desc child = {.struct_size = sizeof child, .orchestration = note_process};
  const rondo_kernel_desc kernel = {.struct_size = sizeof kernel, .child = &child};
  const rondo_callable_desc desc = {.struct_size = sizeof desc,
                                    .orchestration = orchestrate,
                                    .kernels = &kernel,
                                    .kernel_count = 1};
  rondo_worker* host;
  rondo_callable* callable;
  CHECK_OK(rondo_worker_create(&options, &host, &error));
  CHECK_OK(rondo_bind_callable(host, &desc, &callable, &error));
  CHECK_OK(run_over(callable, 2, 0));
  CHECK(by_target[0] != by_target[2] && by_target[1] != by_target[2]);
  CHECK(by_shard[0] == by_target[2] && by_shard[1] == by_target[2] && by_shard[2] == by_target[0]);
  CHECK_FAILS(run_over(callable, 0, 3), RONDO_INVALID_ARGUMENT, "rank 3");
  rondo_unbind_callable(callable);
  CHECK_OK(rondo_worker_destroy(host));
  return 0;
}
