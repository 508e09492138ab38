// The bytes that a worker needs are counted on a real one, so the answer cannot drift.
#include <rondo/sizing.h>

#include "api/handles.h"
#include "base/sized_struct.h"
#include "child/children_factory.h"

namespace rondo {
namespace {

// Adds up what is asked of it. Most of that is never touched, and so costs address space alone.
struct Meter {
  static void* allocate(void* context, size_t bytes, size_t /*alignment*/) {
    static_cast<Meter*>(context)->total_bytes += align_up(bytes, RONDO_HEAP_ALIGN);
    return platform::page_allocator().allocate(bytes);
  }
  static void deallocate(void* /*context*/, void* memory, size_t bytes) {
    platform::page_allocator().deallocate(memory, bytes);
  }

  uint64_t total_bytes = 0;
};

Status rehearse_bind(Worker& worker, const rondo_callable_desc* given, rondo_error* error) {
  if (given == nullptr) return RONDO_OK;
  rondo_callable_desc desc;
  RONDO_TRY(read_sized(given, desc, "rondo_callable_desc", error));
  desc.release = nullptr;  // The real bind is yet to come.
  BoundCallable* bound = nullptr;
  RONDO_TRY(worker.bind(&desc, bound, error));
  bound->drop();
  return RONDO_OK;
}

}  // namespace
}  // namespace rondo

using namespace rondo;

rondo_status rondo_worker_bytes_needed(const rondo_worker_options* options,
                                       const rondo_callable_desc* desc,
                                       const rondo_call_config* config, uint64_t* out_bytes,
                                       rondo_error* error) {
  if (out_bytes == nullptr) return refuse_null("out_bytes", error);
  *out_bytes = 0;
  rondo_worker_options metered;
  RONDO_TRY(read_sized(options, metered, "rondo_worker_options", error));
  if (metered.level == RONDO_LEVEL_HOST || metered.level == RONDO_LEVEL_POD)
    return fail(error, RONDO_UNSUPPORTED, "level asks for a host or pod; only a chip is sized");
  Meter meter;
  const rondo_allocator hooks = {Meter::allocate, Meter::deallocate, &meter};
  metered.struct_size = sizeof metered;
  metered.allocator = &hooks;
  metered.on_thread = nullptr;

  Worker* worker = nullptr;
  Status status = Worker::create(&metered, make_children, worker, error);
  if (status == RONDO_OK) status = rehearse_bind(*worker, desc, error);
  if (status == RONDO_OK) status = worker->prewarm(nullptr, config, error);
  if (worker != nullptr) worker->destroy();
  if (kIsBare && status == RONDO_OUT_OF_MEMORY)
    return prefix(error, status, "rondo_bare_board.arena has too little free to count in: ");
  if (status == RONDO_OK) *out_bytes = meter.total_bytes;
  return status;
}
