#include "api/handles.h"
#include "child/children_factory.h"

using namespace rondo;

rondo_status rondo_worker_create(const rondo_worker_options* options, rondo_worker** out,
                                 rondo_error* error) {
  return make_handle<Worker>(out, error, [&](Worker*& made) {
    return Worker::create(options, make_children, made, error);
  });
}

rondo_status rondo_worker_destroy(rondo_worker* worker) {
  return worker != nullptr ? unwrap(worker)->destroy() : Status{RONDO_OK};
}

rondo_status rondo_worker_wait(rondo_worker* worker, uint64_t patience_ns, rondo_error* error) {
  return worker != nullptr ? unwrap(worker)->wait(patience_ns, error)
                           : refuse_null("worker", error);
}

rondo_status rondo_worker_trim(rondo_worker* worker, rondo_error* error) {
  return worker != nullptr ? unwrap(worker)->trim(error) : refuse_null("worker", error);
}

uint32_t rondo_worker_child_count(const rondo_worker* worker) {
  return worker != nullptr ? unwrap(worker)->engine().orchestrator().child_count() : 0;
}

uint32_t rondo_worker_device_count(const rondo_worker* worker) {
  if (worker == nullptr) return 0;
  const Engine& engine = unwrap(worker)->engine();
  return engine.devices() != nullptr ? engine.spaces().last() : 0;
}

uint32_t rondo_worker_rank(const rondo_worker* worker) {
  return worker != nullptr ? unwrap(worker)->engine().own_rank() : 0;
}

rondo_status rondo_worker_serve(rondo_worker* worker, rondo_error* error) {
  return worker != nullptr ? unwrap(worker)->serve(error) : refuse_null("worker", error);
}

uint32_t rondo_worker_core_count(const rondo_worker* worker) {
  return worker != nullptr ? unwrap(worker)->engine().chip_info().core_count : 0;
}

uint32_t rondo_worker_cube_count(const rondo_worker* worker) {
  return worker != nullptr ? unwrap(worker)->engine().chip_info().cube_count : 0;
}

rondo_status rondo_worker_cube_cores(const rondo_worker* worker, uint32_t cube,
                                     uint32_t* first_core, uint32_t* core_count) {
  if (cube >= rondo_worker_cube_count(worker)) return RONDO_INVALID_ARGUMENT;
  const platform::ChipInfo& chip = unwrap(worker)->engine().chip_info();
  const auto* end = chip.cores + chip.core_count;
  const auto* first =
      std::ranges::lower_bound(chip.cores, end, cube, {}, &platform::CoreInfo::cube);
  const auto* after = std::ranges::upper_bound(first, end, cube, {}, &platform::CoreInfo::cube);
  if (first_core != nullptr) *first_core = static_cast<uint32_t>(first - chip.cores);
  if (core_count != nullptr) *core_count = static_cast<uint32_t>(after - first);
  return RONDO_OK;
}

rondo_status rondo_worker_resolve_rings(const rondo_worker* worker, const rondo_call_config* config,
                                        rondo_runtime_env* out, rondo_error* error) {
  if (worker == nullptr || out == nullptr)
    return refuse_null(worker == nullptr ? "worker" : "out", error);
  rondo_call_config resolved;
  RONDO_TRY(unwrap(worker)->engine().read_config(config, resolved, error));
  *out = resolved.runtime_env;
  return succeed(error);
}

rondo_status rondo_malloc(rondo_worker* worker, uint32_t space, uint32_t dtype, uint32_t ndim,
                          const int64_t* shape, rondo_tensor* out, rondo_error* error) {
  if (out == nullptr) return refuse_null("out", error);
  const Status status = worker != nullptr
                            ? unwrap(worker)->allocate(space, dtype, ndim, shape, *out, error)
                            : refuse_null("worker", error);
  if (status != RONDO_OK) *out = {};
  return status;
}

rondo_status rondo_copy(rondo_worker* worker, const rondo_tensor* to, const rondo_tensor* from,
                        rondo_error* error) {
  return worker != nullptr ? unwrap(worker)->copy(to, from, error) : refuse_null("worker", error);
}

rondo_status rondo_free(rondo_worker* worker, const rondo_tensor* tensor, rondo_error* error) {
  return worker != nullptr ? unwrap(worker)->free(tensor, error) : refuse_null("worker", error);
}
