/* A stencil on a ring of MPI ranks, each with a worker of its own. A rank has a band of the grid's
 * rows, and a ghost row above and below. The exchange of those is a task like any other, so only
 * the two edge rows wait for it, while the cores go on with the rest.
 *
 * Alone it is one rank, which is its own neighbour. For more: mpirun -n 4 halo */
#include <mpi.h>

#include "support/example.h"

enum { EXCHANGE, SMOOTH, STRIP_ROWS = 16 };

typedef struct {
  int64_t rows, columns, steps;
  int neighbours[2];             /* Above and below. */
  MPI_Request requests[2][2][2]; /* By grid and side. An exchange's next one waits for it. */
} band;

/* `in` has a row more than `out` on either side. The first and last columns never change. */
static void smooth_rows(const double* in, double* out, int64_t rows, int64_t columns) {
  for (const double* end = out + rows * columns; out != end; out += columns) {
    in += columns;
    for (int64_t at = 0; at < columns; ++at) {
      const int is_edge = at == 0 || at == columns - 1;
      out[at] =
          is_edge ? in[at] : (in[at - 1] + in[at + 1] + in[at - columns] + in[at + columns]) / 4;
    }
  }
}

static int32_t smooth(const rondo_kernel_call* call) {
  const rondo_tensor* out = call->args.tensors[1].tensor;
  smooth_rows(call->args.tensors[0].tensor->data, out->data, out->shape[0], out->shape[1]);
  return 0;
}

static rondo_status has_arrived(void* requests) {
  int is_over = 0;
  if (MPI_Testall(2, requests, &is_over, MPI_STATUSES_IGNORE) != MPI_SUCCESS) return RONDO_IO_ERROR;
  return is_over ? RONDO_OK : RONDO_PENDING;
}

/* Sends an edge row to one side, and receives that side's ghost row. */
static int32_t exchange(const rondo_kernel_call* call) {
  band* own = call->run_data;
  const int grid = (int)call->args.scalars[0], side = (int)call->args.scalars[1];
  const int count = (int)own->columns, peer = own->neighbours[side];
  const void* edge = call->args.tensors[0].tensor->data;
  void* ghost = call->args.tensors[1].tensor->data;
  MPI_Request* requests = own->requests[grid][side];
  MPI_Irecv(ghost, count, MPI_DOUBLE, peer, 2 * grid + !side, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(edge, count, MPI_DOUBLE, peer, 2 * grid + side, MPI_COMM_WORLD, &requests[1]);
  return rondo_kernel_poll(call, has_arrived, requests);
}

static rondo_tensor rows_of(const rondo_tensor* grid, int64_t first, int64_t count) {
  rondo_tensor rows;
  rondo_tensor_slice(&rows, grid, 0, first, first + count, 1);
  return rows;
}

static void submit(rondo_orch* orch, uint32_t kernel, rondo_tensor in, rondo_tensor out,
                   const uint64_t scalars[2], int32_t priority) {
  const rondo_arg uses[] = {{&in, RONDO_IN, 0}, {&out, RONDO_OUT, 0}};
  const rondo_task task = {.struct_size = sizeof task,
                           .kernel = kernel,
                           .args = {uses, scalars, 2, scalars != NULL ? 2 : 0},
                           .priority = priority};
  rondo_submit(orch, &task, NULL);
}

static int32_t orchestrate(rondo_orch* orch, const rondo_args* args, void* user_data) {
  const band* own = user_data;
  const int64_t rows = own->rows;
  for (int64_t step = 0; step < own->steps; ++step) {
    const uint64_t grid = (uint64_t)step % 2;
    const rondo_tensor *from = args->tensors[grid].tensor, *to = args->tensors[!grid].tensor;
    /* What the neighbours wait for is the most urgent. */
    submit(orch, EXCHANGE, rows_of(from, 1, 1), rows_of(from, 0, 1), (uint64_t[]){grid, 0}, 2);
    submit(orch, EXCHANGE, rows_of(from, rows, 1), rows_of(from, rows + 1, 1),
           (uint64_t[]){grid, 1}, 2);
    for (int64_t row = 1, count; row <= rows; row += count) {
      const int is_edge = row == 1 || row == rows;
      count = is_edge ? 1 : rows - row < STRIP_ROWS ? rows - row : STRIP_ROWS;
      submit(orch, SMOOTH, rows_of(from, row - 1, count + 2), rows_of(to, row, count), NULL,
             is_edge);
    }
  }
  return 0;
}

/* Two grids of `rows` and their ghost rows. The first has the values from row `first` on. */
static double* make_grids(const band* own, int64_t first, int64_t rows) {
  double* grids = allocate(2 * (rows + 2) * own->columns, sizeof *grids);
  for (int64_t at = 0; at < rows * own->columns; ++at)
    grids[own->columns + at] = (double)((first * own->columns + at) % 101);
  return grids;
}

/* Compares the band with the same steps on the whole grid, in one loop. */
static int is_right(const band* own, const double* result, int rank, int ranks) {
  const int64_t rows = own->rows * ranks, columns = own->columns;
  const size_t row_bytes = (size_t)columns * sizeof *result;
  double* grids = make_grids(own, 0, rows);
  double* grid[] = {grids, grids + (rows + 2) * columns};
  for (int64_t step = 0; step < own->steps; ++step) {
    double* from = grid[step % 2];
    memcpy(from, from + rows * columns, row_bytes);
    memcpy(from + (rows + 1) * columns, from + columns, row_bytes);
    smooth_rows(from, grid[(step + 1) % 2] + columns, rows, columns);
  }
  const double* expected = grid[own->steps % 2] + (rank * own->rows + 1) * columns;
  const int is_same = memcmp(result + columns, expected, (size_t)own->rows * row_bytes) == 0;
  free(grids);
  return is_same;
}

int main(int argc, char** argv) {
  check_usage(argc, argv, 3, "halo [ROWS [COLUMNS [STEPS]]]");
  band own = {.rows = count_argument(argc, argv, 1, "ROWS", 512, 1 << 20),
              .columns = count_argument(argc, argv, 2, "COLUMNS", 2048, 1 << 20),
              .steps = count_argument(argc, argv, 3, "STEPS", 50, 1 << 20)};
  int level, rank, ranks;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  own.neighbours[0] = (rank + ranks - 1) % ranks;
  own.neighbours[1] = (rank + 1) % ranks;

  double* grids = make_grids(&own, rank * own.rows, own.rows);
  const int64_t shape[] = {own.rows + 2, own.columns};
  rondo_tensor grid[2];
  for (int index = 0; index < 2; ++index)
    rondo_tensor_wrap(&grid[index], grids + index * shape[0] * shape[1], RONDO_F64, 2, shape);
  const rondo_arg uses[] = {{&grid[0], RONDO_INOUT, 0}, {&grid[1], RONDO_INOUT, 0}};

  /* The exchange and its tests stay on this thread, which is all that MPI was asked to allow. */
  const rondo_kernel_desc kernels[] = {
      [EXCHANGE] = {.struct_size = sizeof *kernels,
                    .name = "exchange",
                    .fn = exchange,
                    .flags = RONDO_KERNEL_ON_CALLER},
      [SMOOTH] = {.struct_size = sizeof *kernels, .name = "smooth", .fn = smooth}};
  const rondo_callable_desc desc = {.struct_size = sizeof desc,
                                    .orchestration = orchestrate,
                                    .kernels = kernels,
                                    .kernel_count = 2,
                                    .user_data = &own};
  const rondo_call_config config = {.struct_size = sizeof config, .run_data = &own};
  rondo_worker* worker;
  rondo_callable* callable;
  rondo_error error;
  exit_on_error(rondo_worker_create(NULL, &worker, &error), &error);
  exit_on_error(rondo_bind_callable(worker, &desc, &callable, &error), &error);
  const double began = now_seconds();
  exit_on_error(
      rondo_run_prepared(callable, &(rondo_args){uses, NULL, 2, 0}, &config, NULL, &error), &error);
  const double seconds = now_seconds() - began;
  rondo_unbind_callable(callable);
  rondo_worker_destroy(worker);

  int all_right = is_right(&own, grid[own.steps % 2].data, rank, ranks);
  MPI_Allreduce(MPI_IN_PLACE, &all_right, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
  if (rank == 0) {
    printf("%d ranks of %lld rows, %lld steps: %.1f ms, %s\n", ranks, (long long)own.rows,
           (long long)own.steps, 1e3 * seconds, all_right ? "correct" : "wrong result");
  }
  free(grids);
  MPI_Finalize();
  return !all_right;
}
