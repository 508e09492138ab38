/* The C half of the module in rondo.f90. Only C can see an array's strides, and the layout of its
 * descriptor belongs to the Fortran compiler, so this is compiled with the program.
 *
 * The scalars of a run or a task are the procedure's address, the number of integers, the integers,
 * and the reals. */
#include <ISO_Fortran_binding.h>
#include <rondo/rondo.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LEADING_SCALARS = 2, KERNEL_COUNT = 8 };

typedef void (*procedure)(void);

typedef struct fortran_worker {
  rondo_worker* worker;
  rondo_callable* callables[2]; /* The second is concurrent. */
} fortran_worker;

typedef struct fortran_use {
  rondo_tensor view; /* Zeroed if the array cannot be one, which the runtime then refuses. */
  uint64_t access;
} fortran_use;

/* A polled task's copy of its arguments. The three lists follow. */
typedef struct polled_task {
  struct polled_task* next;
  size_t bytes;
  atomic_bool is_taken;
  procedure test;
  rondo_args args;
  rondo_tensor views[];
} polled_task;

typedef struct run_data {
  /* The runtime times and names tasks by kernel, so each procedure gets its own, while they last.
   */
  _Atomic(procedure) owners[KERNEL_COUNT - 1];
  /* They are used again, and freed after the run, since a failed one may give up a test. */
  _Atomic(polled_task*) polled;
} run_data;

/* One call of an orchestration, a kernel or a test. */
typedef struct frame {
  const rondo_args* args;
  const rondo_kernel_call* call; /* Null but in a kernel. */
  rondo_orch* orch;              /* In a kernel, null until it submits or waits. */
  procedure test;                /* That a kernel has given to rondo_poll. */
  volatile int32_t code;
  jmp_buf way_out;
} frame;

typedef struct packed_args {
  rondo_args args;
  rondo_arg tensors[RONDO_MAX_TENSORS];
  uint64_t scalars[RONDO_MAX_SCALARS];
} packed_args;

void rondo_fortran_invoke(procedure code, frame* const* self);
bool rondo_fortran_ask(procedure code, frame* const* self);
void rondo_fortran_tell(procedure code, int core, int starting);

/* ---- Calls into Fortran ---- */

static int32_t invoke(frame* self) {
  self->code = 0;
  if (setjmp(self->way_out) == 0)
    rondo_fortran_invoke((procedure)(uintptr_t)self->args->scalars[0], &self);
  return self->code;
}

static bool ask(frame* self, procedure test) {
  if (setjmp(self->way_out) != 0) return true;
  return rondo_fortran_ask(test, &self);
}

static rondo_status run_test(void* context) {
  polled_task* task = context;
  frame self = {.args = &task->args};
  if (!ask(&self, task->test) && self.code == 0) return RONDO_PENDING;
  task->is_taken = false;
  return self.code != RONDO_PENDING ? self.code : 1;
}

static polled_task* take_polled(run_data* run, size_t bytes) {
  for (polled_task* task = run->polled; task != NULL; task = task->next) {
    if (task->bytes >= bytes && !atomic_exchange(&task->is_taken, true)) return task;
  }
  polled_task* task = malloc(bytes);
  if (task == NULL) return NULL;
  task->bytes = bytes;
  atomic_init(&task->is_taken, true);
  task->next = run->polled;
  while (!atomic_compare_exchange_weak(&run->polled, &task->next, task)) continue;
  return task;
}

static int32_t begin_polling(const rondo_kernel_call* call, procedure test) {
  const uint32_t views = call->args.tensor_count;
  const size_t scalar_bytes = call->args.scalar_count * sizeof(uint64_t);
  polled_task* task =
      take_polled(call->run_data,
                  sizeof *task + views * (sizeof(rondo_tensor) + sizeof(rondo_arg)) + scalar_bytes);
  if (task == NULL) return rondo_kernel_fail(call, -1, "out of memory for rondo_poll");
  uint64_t* scalars = memcpy(task->views + views, call->args.scalars, scalar_bytes);
  rondo_arg* uses = (rondo_arg*)(scalars + call->args.scalar_count);
  for (uint32_t i = 0; i < views; ++i) {
    task->views[i] = *call->args.tensors[i].tensor;
    uses[i] = (rondo_arg){&task->views[i], call->args.tensors[i].access, 0};
  }
  task->test = test;
  task->args = (rondo_args){uses, scalars, views, call->args.scalar_count};
  if (rondo_kernel_poll(call, run_test, task) == RONDO_OK) return 0;
  return rondo_kernel_fail(call, -1, "this task cannot be polled");
}

static int32_t run_kernel(const rondo_kernel_call* call) {
  frame self;
  self.args = &call->args;
  self.call = call;
  self.orch = NULL;
  self.test = NULL;
  const int32_t code = invoke(&self);
  return code == 0 && self.test != NULL ? begin_polling(call, self.test) : code;
}

static void run_thread_hook(void* hook, uint32_t core, int32_t starting) {
  rondo_fortran_tell((procedure)(uintptr_t)hook, (int)core, starting);
}

static int32_t orchestrate(rondo_orch* orch, const rondo_args* args, void* user_data) {
  frame self = {.args = args, .orch = orch};
  (void)user_data;
  return invoke(&self);
}

static void fail(frame* self, int32_t code, const char* message) {
  if (self->code != 0 || code == 0) return;
  self->code = code;
  if (self->call == NULL) {
    rondo_orch_fail(self->orch, code, message);
    return;
  }
  rondo_kernel_fail(self->call, code, message);
  rondo_kernel_wait(self->call); /* Its children may have views of its local variables. */
}

/* Fortran has no exceptions, and a procedure cannot go on without its argument. */
static _Noreturn void abandon(frame* self, const char* noun, int position, const char* fault) {
  char message[128];
  snprintf(message, sizeof message, "%s %d %s", noun, position, fault);
  fail(self, -1, message);
  longjmp(self->way_out, 1);
}

void rondo_fortran_fail(frame* const* self, int code, const CFI_cdesc_t* text) {
  char message[sizeof(rondo_error){0}.message];
  const size_t length = text->elem_len < sizeof message ? text->elem_len : sizeof message;
  snprintf(message, sizeof message, "%.*s", (int)length, (const char*)text->base_addr);
  fail(*self, code, message);
}

/* ---- Arrays and numbers ---- */

static fortran_use use_of(const CFI_cdesc_t* array, uint32_t dtype, uint32_t access) {
  const fortran_use refused = {.access = access};
  const CFI_index_t element = (CFI_index_t)rondo_dtype_size(dtype);
  if (array->base_addr == NULL || array->rank > RONDO_MAX_DIMS) return refused;
  fortran_use use = {{.data = array->base_addr, .dtype = dtype, .ndim = array->rank}, access};
  for (int d = 0; d < array->rank; ++d) {
    if (array->dim[d].sm % element != 0) return refused;
    use.view.shape[d] = array->dim[d].extent > 0 ? array->dim[d].extent : 0;
    use.view.strides[d] = array->dim[d].sm / element;
  }
  return use;
}

static void point_at(frame* self, int position, CFI_cdesc_t* array, uint32_t dtype) {
  if (position < 1 || (uint32_t)position > self->args->tensor_count)
    abandon(self, "array", position, "was not given");
  const rondo_tensor* view = self->args->tensors[position - 1].tensor;
  if (view->dtype != dtype) abandon(self, "array", position, "has another type than its pointer");
  if (view->ndim != (uint32_t)array->rank)
    abandon(self, "array", position, "has another rank than its pointer");
  array->base_addr = view->data;
  for (int d = 0; d < array->rank; ++d) {
    array->dim[d].lower_bound = 1;
    array->dim[d].extent = view->shape[d];
    array->dim[d].sm = view->strides[d] * (CFI_index_t)rondo_dtype_size(dtype);
  }
}

#define DEFINE_FOR_TYPE(name, dtype)                                                    \
  fortran_use rondo_fortran_in_##name(const CFI_cdesc_t* array) {                       \
    return use_of(array, dtype, RONDO_IN);                                              \
  }                                                                                     \
  fortran_use rondo_fortran_out_##name(const CFI_cdesc_t* array) {                      \
    return use_of(array, dtype, RONDO_OUT);                                             \
  }                                                                                     \
  fortran_use rondo_fortran_inout_##name(const CFI_cdesc_t* array, const int* how) {    \
    return use_of(array, dtype, how != NULL ? (uint32_t)*how : RONDO_INOUT);            \
  }                                                                                     \
  void rondo_fortran_get_##name(frame* const* self, int position, CFI_cdesc_t* array) { \
    point_at(*self, position, array, dtype);                                            \
  }

DEFINE_FOR_TYPE(i8, RONDO_I8)
DEFINE_FOR_TYPE(i32, RONDO_I32)
DEFINE_FOR_TYPE(i64, RONDO_I64)
DEFINE_FOR_TYPE(f32, RONDO_F32)
DEFINE_FOR_TYPE(f64, RONDO_F64)
DEFINE_FOR_TYPE(c64, RONDO_C64)
DEFINE_FOR_TYPE(c128, RONDO_C128)
DEFINE_FOR_TYPE(bool, RONDO_BOOL)

int rondo_fortran_integer(frame* const* self, int position) {
  const uint64_t* scalars = (*self)->args->scalars;
  if (position < 1 || (uint64_t)position > scalars[1])
    abandon(*self, "integer", position, "was not given");
  return (int)scalars[LEADING_SCALARS + position - 1];
}

double rondo_fortran_real(frame* const* self, int position) {
  const rondo_args* args = (*self)->args;
  const uint64_t first = LEADING_SCALARS + args->scalars[1];
  if (position < 1 || (uint64_t)position > args->scalar_count - first)
    abandon(*self, "real", position, "was not given");
  double number;
  memcpy(&number, &args->scalars[first + position - 1], sizeof number);
  return number;
}

static size_t size_of(const CFI_cdesc_t* list) {
  return list == NULL || list->dim[0].extent < 0 ? 0 : (size_t)list->dim[0].extent;
}

static const void* entry_of(const CFI_cdesc_t* list, size_t index) {
  return (const char*)list->base_addr + (CFI_index_t)index * list->dim[0].sm;
}

/* Null, or why it cannot be done. */
static const char* pack(packed_args* out, procedure code, const CFI_cdesc_t* uses,
                        const CFI_cdesc_t* integers, const CFI_cdesc_t* reals) {
  if (size_of(uses) > RONDO_MAX_TENSORS ||
      size_of(integers) + size_of(reals) > RONDO_MAX_SCALARS - LEADING_SCALARS)
    return "more than 256 arrays or 254 numbers were given";
  for (size_t i = 0; i < size_of(uses); ++i) {
    const fortran_use* use = entry_of(uses, i);
    if (use->view.dtype == 0)
      return "an array is not allocated, has more than 6 dimensions, or has a stride that is no "
             "whole number of elements";
    out->tensors[i] = (rondo_arg){&use->view, (uint32_t)use->access, 0};
  }
  uint64_t* next = out->scalars;
  *next++ = (uintptr_t)code;
  *next++ = size_of(integers);
  for (size_t i = 0; i < size_of(integers); ++i)
    *next++ = (uint64_t) * (const int*)entry_of(integers, i);
  for (size_t i = 0; i < size_of(reals); ++i) memcpy(next++, entry_of(reals, i), sizeof *next);
  out->args = (rondo_args){out->tensors, out->scalars, (uint32_t)size_of(uses),
                           (uint32_t)(next - out->scalars)};
  return NULL;
}

/* ---- Submitting and waiting ---- */

/* Relaxed: an entry is set once, and is only compared. */
static uint32_t kernel_for(run_data* run, procedure code) {
  uint32_t index = 0;
  for (; index < KERNEL_COUNT - 1; ++index) {
    procedure owner = atomic_load_explicit(&run->owners[index], memory_order_relaxed);
    if (owner == NULL && atomic_compare_exchange_strong(&run->owners[index], &owner, code)) break;
    if (owner == code) break;
  }
  return index;
}

static bool has_orch(frame* self) {
  if (self->orch == NULL && rondo_kernel_orch(self->call, &self->orch) != RONDO_OK)
    fail(self, -1, "this procedure cannot submit or wait");
  return self->code == 0;
}

void rondo_fortran_submit(frame* const* self, procedure code, const CFI_cdesc_t* uses,
                          const CFI_cdesc_t* integers, const CFI_cdesc_t* reals,
                          const int* priority) {
  packed_args packed;
  const char* fault = pack(&packed, code, uses, integers, reals);
  if (fault != NULL) fail(*self, -1, fault);
  if (!has_orch(*self)) return;
  const rondo_task task = {.struct_size = sizeof task,
                           .kernel = kernel_for(rondo_orch_run_data((*self)->orch), code),
                           .args = packed.args,
                           .priority = priority != NULL ? *priority : 0};
  rondo_submit((*self)->orch, &task, NULL); /* A refusal fails the run. */
}

bool rondo_fortran_wait(frame* const* self, const fortran_use* use) {
  return has_orch(*self) &&
         rondo_wait((*self)->orch, &use->view, (uint32_t)use->access) == RONDO_OK;
}

bool rondo_fortran_wait_all(frame* const* self) {
  if ((*self)->call == NULL) fail(*self, -1, "only a kernel can call rondo_wait_all");
  return (*self)->code == 0 && rondo_kernel_wait((*self)->call) == RONDO_OK;
}

void rondo_fortran_poll(frame* const* self, procedure test) {
  if ((*self)->call == NULL || (*self)->test != NULL)
    fail(*self, -1, "only a kernel can call rondo_poll, and only once");
  (*self)->test = test;
}

/* ---- Workers ---- */

/* Fortran's text is padded with blanks. */
static int report(rondo_status status, const char* message, const CFI_cdesc_t* text) {
  memset(text->base_addr, ' ', text->elem_len);
  const size_t length = strlen(message);
  memcpy(text->base_addr, message, length < text->elem_len ? length : text->elem_len);
  return status;
}

void rondo_fortran_destroy(fortran_worker* self) {
  if (rondo_worker_destroy(self->worker) != RONDO_OK) return; /* From inside its own run. */
  rondo_unbind_callable(self->callables[0]);
  rondo_unbind_callable(self->callables[1]);
  *self = (fortran_worker){NULL, {NULL, NULL}};
}

static rondo_status bind(fortran_worker* self, bool is_concurrent, rondo_error* error) {
  char names[KERNEL_COUNT][16];
  rondo_kernel_desc kernels[KERNEL_COUNT];
  for (int i = 0; i < KERNEL_COUNT; ++i) {
    snprintf(names[i], sizeof names[i], "procedure %d", i + 1);
    kernels[i] =
        (rondo_kernel_desc){.struct_size = sizeof *kernels, .name = names[i], .fn = run_kernel};
  }
  const rondo_callable_desc desc = {.struct_size = sizeof desc,
                                    .flags = is_concurrent ? RONDO_CALLABLE_CONCURRENT : 0,
                                    .name = "fortran",
                                    .orchestration = orchestrate,
                                    .kernels = kernels,
                                    .kernel_count = KERNEL_COUNT};
  return rondo_bind_callable(self->worker, &desc, &self->callables[is_concurrent], error);
}

int rondo_fortran_create(fortran_worker* self, const int* core_count, const int* run_count,
                         const int64_t* stack_bytes, const CFI_cdesc_t* processors,
                         procedure on_thread, const CFI_cdesc_t* text) {
  *self = (fortran_worker){NULL, {NULL, NULL}};
  const size_t listed = size_of(processors);
  if (processors != NULL && (listed == 0 || (core_count != NULL && (size_t)*core_count != listed)))
    return report(RONDO_INVALID_ARGUMENT, "processors takes one entry for each core", text);
  uint32_t* numbers = listed != 0 ? malloc(listed * sizeof *numbers) : NULL;
  if (listed != 0 && numbers == NULL) return report(RONDO_OUT_OF_MEMORY, "out of memory", text);
  for (size_t i = 0; i < listed; ++i) numbers[i] = (uint32_t) * (const int*)entry_of(processors, i);
  const rondo_worker_options options = {
      .struct_size = sizeof options,
      .core_count = core_count != NULL ? (uint32_t)*core_count : (uint32_t)listed,
      .stack_bytes = stack_bytes != NULL ? (uint64_t)*stack_bytes : 0,
      .processors = numbers,
      .on_thread = on_thread != NULL ? run_thread_hook : NULL,
      .thread_context = (void*)(uintptr_t)on_thread,
      .run_count = run_count != NULL ? (uint32_t)*run_count : 0};
  rondo_error error;
  if (rondo_worker_create(&options, &self->worker, &error) != RONDO_OK ||
      bind(self, false, &error) != RONDO_OK || bind(self, true, &error) != RONDO_OK)
    rondo_fortran_destroy(self);
  free(numbers);
  return report(error.status, error.message, text);
}

void rondo_fortran_trim(const fortran_worker* self) { rondo_worker_trim(self->worker, NULL); }

int rondo_fortran_core_count(const fortran_worker* self) {
  return (int)rondo_worker_core_count(self->worker);
}

int rondo_fortran_run(const fortran_worker* self, procedure code, const CFI_cdesc_t* uses,
                      const CFI_cdesc_t* integers, const CFI_cdesc_t* reals, bool is_concurrent,
                      const int* priority, const CFI_cdesc_t* text) {
  packed_args packed;
  const char* fault = self->worker == NULL ? "the worker has not been created"
                                           : pack(&packed, code, uses, integers, reals);
  if (fault != NULL) return report(RONDO_INVALID_ARGUMENT, fault, text);
  rondo_error error;
  run_data run = {{NULL}, NULL};
  const rondo_call_config config = {
      .struct_size = sizeof config, .run_data = &run, .priority = priority != NULL ? *priority : 0};
  rondo_run_prepared(self->callables[is_concurrent], &packed.args, &config, NULL, &error);
  while (run.polled != NULL) {
    polled_task* task = run.polled;
    run.polled = task->next;
    free(task);
  }
  return report(error.status, error.message, text);
}
