#include "child/children_factory.h"

#include "child/servers.h"
#include "hierarchical/worker_manager.h"
#include "parts.h"

namespace rondo {

Status make_children(uint32_t level, const Allocator& allocator, Scheduler& scheduler,
                     BlockTable& blocks, Children*& out, rondo_error* error) {
  if (!platform::kHasProcesses) {
    return fail(error, RONDO_UNSUPPORTED,
                "level asks for a host or pod, and this build has only chips");
  }
  const bool is_pod = level == RONDO_LEVEL_POD;
  Transport* transport = is_pod ? make_pod_transport(allocator, make_rank_server)
                                : make_host_transport(allocator, serve_as_chip);
  if (transport != nullptr) {
    out = allocator.create<WorkerManager>(allocator, *transport, scheduler, blocks);
    if (out != nullptr) return RONDO_OK;
    transport->destroy();
  }
  return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the worker's children");
}

}  // namespace rondo
