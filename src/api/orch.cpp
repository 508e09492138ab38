#include "api/handles.h"

using namespace rondo;

int32_t rondo_orch_fail(rondo_orch* orch, int32_t code, const char* message) {
  visit(orch, [&](auto& to) -> Status {
    to.fail(code, message);
    return RONDO_OK;
  });
  return code;
}

void* rondo_orch_run_data(const rondo_orch* orch) {
  return orch != nullptr ? unwrap(orch)->run_data() : nullptr;
}

uint32_t rondo_orch_rank(const rondo_orch* orch) {
  return orch != nullptr ? unwrap(orch)->run().membership.rank : 0;
}

uint32_t rondo_orch_member_count(const rondo_orch* orch) {
  return orch != nullptr ? unwrap(orch)->run().membership.count : 0;
}

uint32_t rondo_orch_child_count(const rondo_orch* orch) {
  return orch != nullptr ? unwrap(orch)->child_count() : 0;
}

rondo_status rondo_submit(rondo_orch* orch, const rondo_task* task, rondo_task_id* out_id) {
  return visit(orch, [&](auto& to) { return to.submit(task, out_id); });
}

rondo_status rondo_submit_group(rondo_orch* orch, const rondo_task* const* members, uint32_t count,
                                uint32_t flags, rondo_task_id* out_id) {
  return visit(orch, [&](auto& to) { return to.submit_group(members, count, flags, out_id); });
}

rondo_status rondo_scope_begin(rondo_orch* orch, uint32_t flags) {
  return visit(orch, [&](auto& to) { return to.scope_begin(flags); });
}

rondo_status rondo_scope_end(rondo_orch* orch) {
  return visit(orch, [&](auto& to) { return to.scope_end(); });
}

rondo_status rondo_alloc(rondo_orch* orch, uint32_t dtype, uint32_t ndim, const int64_t* shape,
                         rondo_tensor* out) {
  const Status status = visit(orch, [&](auto& to) { return to.alloc(dtype, ndim, shape, out); });
  if (status != RONDO_OK && out != nullptr) *out = {};
  return status;
}

rondo_status rondo_release(rondo_orch* orch, const rondo_tensor* tensor) {
  return visit(orch, [&](auto& to) { return to.release(tensor); });
}

rondo_status rondo_wait(rondo_orch* orch, const rondo_tensor* tensor, uint32_t access) {
  return visit(orch, [&](auto& to) { return to.wait(tensor, access); });
}
