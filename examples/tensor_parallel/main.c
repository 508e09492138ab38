/* A feed-forward block on a (dp, tp) mesh. "dp" splits the batch, and "tp" the hidden units, whose
 * weights stay resident. An all-reduce along "tp" adds up the partial results.
 *
 * The mesh is a host's four chips, or, under mpirun, the job's ranks. */
#include <math.h>
#include <unistd.h>

#include "support/example.h"

enum { BATCH = 50, WIDTH = 64, HIDDEN = 255, STEPS = 3, MOST_MEMBERS = 64 };

typedef struct {
  rondo_mesh* mesh;
  uint32_t size;
  rondo_piece rows[MOST_MEMBERS]; /* Each member's part of the batch. */
  rondo_tensor up[MOST_MEMBERS], down[MOST_MEMBERS], partial[MOST_MEMBERS];
} model;

static rondo_error error;

static rondo_tensor random_matrix(int64_t rows, int64_t columns, uint64_t* seed) {
  float* data = allocate(rows * columns, sizeof *data);
  for (int64_t i = 0; i < rows * columns; ++i) data[i] = (float)next_random(seed) - 0.5F;
  rondo_tensor matrix;
  rondo_tensor_wrap(&matrix, data, RONDO_F32, 2, (int64_t[]){rows, columns});
  return matrix;
}

/* The tensors are x and y. */
static int32_t orchestrate(rondo_orch* orch, const rondo_args* args, void* user_data) {
  const model* self = user_data;
  rondo_tensor x, y;
  for (uint32_t at = 0; at < self->size; ++at) {
    rondo_shard_view(&x, args->tensors[0].tensor, &self->rows[at], NULL);
    const rondo_arg uses[] = {{&x, RONDO_IN, 0},
                              {&self->up[at], RONDO_IN, 0},
                              {&self->down[at], RONDO_IN, 0},
                              {&self->partial[at], RONDO_OUT, 0}};
    rondo_submit(orch, &(rondo_task){.struct_size = sizeof(rondo_task), .args = {uses, NULL, 4, 0}},
                 NULL);
  }
  /* Every member gets the sum. The first of each group has it put straight into y. */
  rondo_tensor sums[MOST_MEMBERS];
  for (uint32_t at = 0; at < self->size; ++at) {
    rondo_shard_view(&y, args->tensors[1].tensor, &self->rows[at], NULL);
    sums[at] = at % rondo_mesh_dim_size(self->mesh, 1) == 0 ? y : self->partial[at];
  }
  return rondo_submit_collective(orch, &(rondo_collective){.struct_size = sizeof(rondo_collective),
                                                           .kind = RONDO_ALL_REDUCE,
                                                           .mesh = self->mesh,
                                                           .mesh_dim = "tp",
                                                           .inputs = self->partial,
                                                           .outputs = sums,
                                                           .member_count = self->size});
}

/* The piece of `whole` that member `at` gets, if mesh dims cut these of its dims. */
static rondo_piece piece_of(const model* self, uint32_t at, const rondo_tensor* whole,
                            int32_t by_dp, int32_t by_tp) {
  int64_t coordinate[2];
  rondo_piece piece;
  exit_on_error(rondo_mesh_coordinate(self->mesh, at, coordinate, 2, &error), &error);
  exit_on_error(rondo_mesh_shard(self->mesh, 2, whole->shape, (int32_t[]){by_dp, by_tp}, coordinate,
                                 2, &piece, &error),
                &error);
  return piece;
}

static rondo_tensor make_resident(rondo_worker* worker, uint32_t at, const rondo_tensor* whole,
                                  rondo_piece piece) {
  rondo_tensor part, resident;
  exit_on_error(rondo_shard_view(&part, whole, &piece, &error), &error);
  exit_on_error(rondo_malloc(worker, at + 1, RONDO_F32, 2, part.shape, &resident, &error), &error);
  exit_on_error(rondo_copy(worker, &resident, &part, &error), &error);
  return resident;
}

static void run(rondo_worker* worker, const rondo_callable_desc* desc, const rondo_args* args,
                int times) {
  rondo_callable* callable = NULL;
  exit_on_error(rondo_bind_callable(worker, desc, &callable, &error), &error);
  while (times-- > 0) exit_on_error(rondo_run_prepared(callable, args, NULL, NULL, &error), &error);
  rondo_unbind_callable(callable);
}

/* The tensors are x, up, down and y. */
static void run_on_mesh(rondo_worker* worker, const char* child_name, const rondo_tensor* all) {
  static model self;
  self.size = rondo_worker_child_count(worker);
  const int64_t dp = self.size % 2 == 0 && self.size > 2 ? 2 : 1, tp = self.size / dp;
  const rondo_mesh_desc mesh = {.struct_size = sizeof mesh,
                                .dim_count = 2,
                                .shape = (int64_t[]){dp, tp},
                                .names = (const char*[]){"dp", "tp"}};
  exit_on_error(rondo_mesh_create(&mesh, &self.mesh, &error), &error);
  for (uint32_t at = 0; at < self.size; ++at) {
    self.rows[at] = piece_of(&self, at, all, 0, RONDO_PLACE_REPLICATE);
    self.up[at] =
        make_resident(worker, at, all + 1, piece_of(&self, at, all + 1, RONDO_PLACE_REPLICATE, 1));
    self.down[at] =
        make_resident(worker, at, all + 2, piece_of(&self, at, all + 2, RONDO_PLACE_REPLICATE, 0));
    self.partial[at] = make_resident(worker, at, all + 3, self.rows[at]);
  }
  const rondo_callable_desc child = {
      .struct_size = sizeof child, .name = child_name, .library = FEED_FORWARD_PLUGIN};
  const rondo_kernel_desc kernel = {
      .struct_size = sizeof kernel, .name = "feed_forward", .child = &child};
  const rondo_callable_desc desc = {.struct_size = sizeof desc,
                                    .flags = RONDO_CALLABLE_STATIC_GRAPH,
                                    .name = "tensor_parallel",
                                    .orchestration = orchestrate,
                                    .kernels = &kernel,
                                    .kernel_count = 1,
                                    .user_data = &self};
  const rondo_arg uses[] = {{all, RONDO_IN, 0}, {all + 3, RONDO_OUT, 0}};
  run(worker, &desc, &(rondo_args){uses, NULL, 2, 0}, STEPS);
  rondo_mesh_destroy(self.mesh);
  printf("mesh (dp=%d, tp=%d) ", (int)dp, (int)tp);
}

static float difference_from_one_chip(const rondo_tensor* all) {
  uint64_t seed = 0;
  const rondo_tensor y = random_matrix(BATCH, WIDTH, &seed);
  const rondo_arg uses[] = {
      {all, RONDO_IN, 0}, {all + 1, RONDO_IN, 0}, {all + 2, RONDO_IN, 0}, {&y, RONDO_OUT, 0}};
  const rondo_callable_desc desc = {
      .struct_size = sizeof desc, .name = "on_chip", .library = FEED_FORWARD_PLUGIN};
  rondo_worker* chip = NULL;
  exit_on_error(rondo_worker_create(NULL, &chip, &error), &error);
  run(chip, &desc, &(rondo_args){uses, NULL, 4, 0}, 1);
  rondo_worker_destroy(chip);
  float worst = 0;
  for (int i = 0; i < BATCH * WIDTH; ++i) {
    const float gap = fabsf(((float*)y.data)[i] - ((float*)all[3].data)[i]);
    if (isnan(gap) || gap > worst) worst = gap;
  }
  free(y.data);
  return worst;
}

int main(int argc, char** argv) {
  const int starts_job = argc == 2 && strcmp(argv[1], "--mpirun") == 0;
  check_usage(argc, argv, starts_job, "tensor_parallel [--mpirun]");
  if (starts_job) {
    execlp("mpirun", "mpirun", "--oversubscribe", "-n", "4", argv[0], (char*)NULL);
    perror("mpirun");
    return 1;
  }
  const int is_pod = getenv("PMIX_RANK") != NULL || getenv("PMI_RANK") != NULL;
  const rondo_worker_options options = {.struct_size = sizeof options,
                                        .level = is_pod ? RONDO_LEVEL_POD : RONDO_LEVEL_HOST,
                                        .child_count = is_pod ? 1 : 4};
  rondo_worker* worker = NULL;
  exit_on_error(rondo_worker_create(&options, &worker, &error), &error);
  if (rondo_worker_rank(worker) != 0) {
    exit_on_error(rondo_worker_serve(worker, &error), &error);
    return rondo_worker_destroy(worker);
  }
  if (rondo_worker_child_count(worker) > MOST_MEMBERS) {
    fprintf(stderr, "this example takes at most %d ranks\n", MOST_MEMBERS);
    return 2;
  }

  uint64_t seed = 1;
  rondo_tensor all[4];
  const int64_t shapes[4][2] = {{BATCH, WIDTH}, {WIDTH, HIDDEN}, {HIDDEN, WIDTH}, {BATCH, WIDTH}};
  for (int t = 0; t < 4; ++t) all[t] = random_matrix(shapes[t][0], shapes[t][1], &seed);
  run_on_mesh(worker, is_pod ? "on_host" : "on_chip", all);
  rondo_worker_destroy(worker);
  const float worst = difference_from_one_chip(all);
  printf("of a %s: at most %.1e from one chip\n", is_pod ? "pod" : "host", worst);
  for (int t = 0; t < 4; ++t) free(all[t].data);
  return worst < 1e-4F ? 0 : 1;
}
