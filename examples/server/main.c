/* Several threads send requests to one worker. A request is a chain of three tasks, of which the
 * middle one waits 5 ms for input and holds no core meanwhile. The requests are served twice:
 * taking turns, and then overlapping. */
#include <pthread.h>

#include "support/example.h"

enum { COMPUTE, READ_INPUT };
static const double INPUT_SECONDS = 0.005;

typedef struct {
  double value;
  double input_due; /* Stands for a socket. */
} request;

typedef struct {
  rondo_callable* serve;
  request* requests;
  int64_t count;
  pthread_t thread;
} client;

static void advance(double* value) {
  for (int step = 0; step < 20000; ++step) *value = *value * 0.999 + 1;
}

static int32_t compute(const rondo_kernel_call* call) {
  advance(call->args.tensors[0].tensor->data);
  return 0;
}

static rondo_status has_input(void* own) {
  return now_seconds() < ((request*)own)->input_due ? RONDO_PENDING : RONDO_OK;
}

static int32_t read_input(const rondo_kernel_call* call) {
  request* own = call->run_data;
  own->input_due = now_seconds() + INPUT_SECONDS;
  return rondo_kernel_poll(call, has_input, own);
}

/* With RONDO_CALLABLE_CONCURRENT, several threads are in here at once. */
static int32_t orchestrate(rondo_orch* orch, const rondo_args* args, void* user_data) {
  (void)user_data;
  const uint32_t steps[] = {COMPUTE, READ_INPUT, COMPUTE};
  for (int step = 0; step < 3; ++step) {
    const rondo_task task = {.struct_size = sizeof task, .kernel = steps[step], .args = *args};
    rondo_submit(orch, &task, NULL);
  }
  return 0;
}

static void* send_requests(void* context) {
  const client* self = context;
  for (request* own = self->requests; own != self->requests + self->count; ++own) {
    /* All that the run's tasks share with other runs is among its arguments. */
    rondo_tensor value;
    rondo_tensor_wrap(&value, &own->value, RONDO_F64, 0, NULL);
    const rondo_args args = {&(rondo_arg){&value, RONDO_INOUT, 0}, NULL, 1, 0};
    const rondo_call_config config = {.struct_size = sizeof config, .run_data = own};
    rondo_error error;
    exit_on_error(rondo_run_prepared(self->serve, &args, &config, NULL, &error), &error);
  }
  return NULL;
}

/* Returns whether every answer was right. */
static int serve_all(rondo_worker* worker, int overlaps, int64_t client_count, int64_t each) {
  const rondo_kernel_desc kernels[] = {
      [COMPUTE] = {.struct_size = sizeof *kernels, .name = "compute", .fn = compute},
      [READ_INPUT] = {.struct_size = sizeof *kernels, .name = "read_input", .fn = read_input}};
  const rondo_callable_desc desc = {.struct_size = sizeof desc,
                                    .flags = overlaps ? RONDO_CALLABLE_CONCURRENT : 0,
                                    .orchestration = orchestrate,
                                    .kernels = kernels,
                                    .kernel_count = 2};
  rondo_callable* serve;
  rondo_error error;
  exit_on_error(rondo_bind_callable(worker, &desc, &serve, &error), &error);

  request* requests = allocate(client_count * each, sizeof *requests);
  client* clients = allocate(client_count, sizeof *clients);
  const double began = now_seconds();
  for (int64_t index = 0; index < client_count; ++index) {
    clients[index] = (client){.serve = serve, .requests = requests + index * each, .count = each};
    if (pthread_create(&clients[index].thread, NULL, send_requests, &clients[index]) == 0) continue;
    fputs("the system refused a thread\n", stderr);
    exit(1);
  }
  for (int64_t index = 0; index < client_count; ++index) pthread_join(clients[index].thread, NULL);
  printf("%-13s %8.1f ms\n",
         overlaps ? "overlapping:" : "taking turns:", 1e3 * (now_seconds() - began));

  double expected = 0;
  advance(&expected);
  advance(&expected);
  int is_right = 1;
  for (int64_t index = 0; index < client_count * each; ++index)
    is_right &= requests[index].value == expected;
  rondo_unbind_callable(serve);
  free(clients);
  free(requests);
  return is_right;
}

int main(int argc, char** argv) {
  check_usage(argc, argv, 2, "server [THREADS [REQUESTS]]");
  const int64_t client_count = count_argument(argc, argv, 1, "THREADS", 4, 256);
  const int64_t each = count_argument(argc, argv, 2, "REQUESTS", 25, 100000);
  rondo_worker* worker;
  rondo_error error;
  exit_on_error(rondo_worker_create(NULL, &worker, &error), &error);
  printf("%lld threads send %lld requests each to %u cores\n", (long long)client_count,
         (long long)each, rondo_worker_core_count(worker));
  const int is_right =
      serve_all(worker, 0, client_count, each) && serve_all(worker, 1, client_count, each);
  rondo_worker_destroy(worker);
  puts(is_right ? "every answer is correct" : "wrong result");
  return !is_right;
}
