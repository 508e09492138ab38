/* The C half of the module in rondo.f90. Only C can see an array's strides, and the layout of its
 * descriptor belongs to the Fortran compiler, so this is compiled with the program.
 *
 * The scalars of a run or a task are the procedure's address, the number of integers, the integers,
 * and the reals. */
#include <ISO_Fortran_binding.h>
#include <rondo/rondo.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { LEADING_SCALARS = 2, KERNEL_COUNT = 8 };
enum { COMPLEX_64 = 0x14005, COMPLEX_128 = 0x18005 }; /* DLPack's codes. */

typedef void (*procedure)(void);

typedef struct fortran_worker {
  rondo_worker* worker;
  rondo_callable* callable;
} fortran_worker;

typedef struct fortran_use {
  rondo_tensor view; /* Zeroed if the array cannot be one, which the runtime then refuses. */
  uint64_t access;
} fortran_use;

/* One call of an orchestration or a kernel. */
typedef struct frame {
  const rondo_args* args;
  const rondo_kernel_call* call; /* Null in an orchestration. */
  rondo_orch* orch;              /* Null in a kernel. */
  /* The runtime times and names tasks by kernel, so each procedure gets its own, while they last.
   */
  procedure kernels[KERNEL_COUNT];
  volatile int32_t code;
  jmp_buf way_out;
} frame;

typedef struct packed_args {
  rondo_args args;
  rondo_arg tensors[RONDO_MAX_TENSORS];
  uint64_t scalars[RONDO_MAX_SCALARS];
} packed_args;

void rondo_fortran_invoke(procedure code, frame* const* self);

/* ---- Calls into Fortran ---- */

static int32_t invoke(frame* self) {
  self->code = 0;
  if (setjmp(self->way_out) == 0)
    rondo_fortran_invoke((procedure)(uintptr_t)self->args->scalars[0], &self);
  return self->code;
}

static int32_t run_kernel(const rondo_kernel_call* call) {
  frame self;
  self.args = &call->args;
  self.call = call;
  self.orch = NULL;
  return invoke(&self);
}

static int32_t orchestrate(rondo_orch* orch, const rondo_args* args, void* user_data) {
  frame self = {.args = args, .orch = orch};
  (void)user_data;
  return invoke(&self);
}

static void fail(frame* self, int32_t code, const char* message) {
  if (self->code != 0 || code == 0) return;
  self->code = self->call != NULL ? rondo_kernel_fail(self->call, code, message)
                                  : rondo_orch_fail(self->orch, code, message);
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
  fortran_use rondo_fortran_inout_##name(const CFI_cdesc_t* array) {                    \
    return use_of(array, dtype, RONDO_INOUT);                                           \
  }                                                                                     \
  void rondo_fortran_get_##name(frame* const* self, int position, CFI_cdesc_t* array) { \
    point_at(*self, position, array, dtype);                                            \
  }

DEFINE_FOR_TYPE(i8, RONDO_I8)
DEFINE_FOR_TYPE(i32, RONDO_I32)
DEFINE_FOR_TYPE(i64, RONDO_I64)
DEFINE_FOR_TYPE(f32, RONDO_F32)
DEFINE_FOR_TYPE(f64, RONDO_F64)
DEFINE_FOR_TYPE(c64, COMPLEX_64)
DEFINE_FOR_TYPE(c128, COMPLEX_128)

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

/* ---- Orchestrations ---- */

static uint32_t kernel_for(frame* self, procedure code) {
  uint32_t index = 0;
  while (index < KERNEL_COUNT - 1 && self->kernels[index] != code && self->kernels[index] != NULL)
    ++index;
  self->kernels[index] = code;
  return index;
}

void rondo_fortran_submit(frame* const* self, procedure code, const CFI_cdesc_t* uses,
                          const CFI_cdesc_t* integers, const CFI_cdesc_t* reals,
                          const int* priority) {
  packed_args packed;
  const char* fault = (*self)->orch == NULL ? "a kernel cannot submit tasks"
                                            : pack(&packed, code, uses, integers, reals);
  if (fault != NULL) {
    fail(*self, -1, fault);
    return;
  }
  const rondo_task task = {.struct_size = sizeof task,
                           .kernel = kernel_for(*self, code),
                           .args = packed.args,
                           .priority = priority != NULL ? *priority : 0};
  rondo_submit((*self)->orch, &task, NULL); /* A refusal fails the run. */
}

bool rondo_fortran_wait(frame* const* self, const fortran_use* use) {
  if ((*self)->orch == NULL) fail(*self, -1, "a kernel cannot wait");
  return (*self)->code == 0 &&
         rondo_wait((*self)->orch, &use->view, (uint32_t)use->access) == RONDO_OK;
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
  rondo_unbind_callable(self->callable);
  *self = (fortran_worker){NULL, NULL};
}

int rondo_fortran_create(fortran_worker* self, const int* core_count, const CFI_cdesc_t* text) {
  char names[KERNEL_COUNT][16];
  rondo_kernel_desc kernels[KERNEL_COUNT];
  for (int i = 0; i < KERNEL_COUNT; ++i) {
    snprintf(names[i], sizeof names[i], "procedure %d", i + 1);
    kernels[i] =
        (rondo_kernel_desc){.struct_size = sizeof *kernels, .name = names[i], .fn = run_kernel};
  }
  const rondo_callable_desc desc = {.struct_size = sizeof desc,
                                    .name = "fortran",
                                    .orchestration = orchestrate,
                                    .kernels = kernels,
                                    .kernel_count = KERNEL_COUNT};
  const rondo_worker_options options = {
      .struct_size = sizeof options, .core_count = core_count != NULL ? (uint32_t)*core_count : 0};
  rondo_error error;
  *self = (fortran_worker){NULL, NULL};
  if (rondo_worker_create(&options, &self->worker, &error) != RONDO_OK ||
      rondo_bind_callable(self->worker, &desc, &self->callable, &error) != RONDO_OK)
    rondo_fortran_destroy(self);
  return report(error.status, error.message, text);
}

int rondo_fortran_core_count(const fortran_worker* self) {
  return (int)rondo_worker_core_count(self->worker);
}

int rondo_fortran_run(const fortran_worker* self, procedure code, const CFI_cdesc_t* uses,
                      const CFI_cdesc_t* integers, const CFI_cdesc_t* reals,
                      const CFI_cdesc_t* text) {
  packed_args packed;
  const char* fault = self->callable == NULL ? "the worker has not been created"
                                             : pack(&packed, code, uses, integers, reals);
  if (fault != NULL) return report(RONDO_INVALID_ARGUMENT, fault, text);
  rondo_error error;
  rondo_run_prepared(self->callable, &packed.args, NULL, NULL, &error);
  return report(error.status, error.message, text);
}
