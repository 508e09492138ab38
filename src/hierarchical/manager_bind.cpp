// Binding a child callable: finding its faults now, though children load it later.
#include "callable/callable.h"
#include "hierarchical/worker_manager.h"

namespace rondo {

Status WorkerManager::bind(const rondo_callable_desc& given, const Lineage& lineage,
                           ChildKernel*& out, rondo_error* error) {
  rondo_callable_desc desc;
  RONDO_TRY(read_callable_desc(&given, desc, error));
  auto* callable = allocator_.create<ChildCallable>(allocator_);
  if (callable == nullptr)
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for a child callable");
  out = callable;
  if (desc.library != nullptr) {
    if (desc.name == nullptr || desc.orchestration != nullptr || desc.kernel_count != 0) {
      return fail(error, RONDO_INVALID_ARGUMENT,
                  "library is set, so name must be, and orchestration and kernels must not");
    }
    RONDO_TRY(define(desc, {desc.library, desc.name}, *callable, error));
  } else {
    RONDO_TRY(define(desc, lineage, *callable, error));
  }
  {
    const Lock lock(mutex_);
    if (callable->definition().inherited != nullptr) RONDO_TRY(transport_.check_pointers(error));
    if (!callables_.add(*callable))
      return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the list of child callables");
  }
  return are_remote_ ? bind_on_ranks(*callable, error) : RONDO_OK;
}

Status WorkerManager::define(const rondo_callable_desc& desc, Lineage lineage,
                             ChildCallable& callable, rondo_error* error) {
  // Each rank resolves a path for itself.
  if (are_remote_ && lineage.library == nullptr) return transport_.check_pointers(error);
  if (are_remote_) return callable.copy(desc, lineage, count_, error);
  platform::Path absolute;
  if (lineage.library != nullptr && platform::make_absolute(lineage.library, absolute))
    lineage.library = absolute;  // Children keep the directory that they started in.
  RONDO_TRY(rehearse(desc, lineage, callable.definition().identity, error));
  return callable.copy(desc, lineage, count_, error);
}

// Loads it here as a chip would.
Status WorkerManager::rehearse(const rondo_callable_desc& desc, const Lineage& lineage,
                               uint64_t& identity, rondo_error* error) const {
  rondo_callable_desc request = desc;
  request.release = nullptr;
  if (lineage.library != nullptr) {
    request.library = lineage.library;
    request.name = lineage.name;
    request.orchestration = nullptr;
    request.kernels = nullptr;
    request.kernel_count = 0;
  }
  Callable trial(allocator_);
  RONDO_TRY(trial.load(&request, {lineage.path, lineage.depth}, scheduler_, nullptr, error));
  identity = trial.identity();
  return RONDO_OK;
}

// With the turn, so every rank is idle.
Status WorkerManager::bind_on_ranks(ChildCallable& callable, rondo_error* error) {
  uint64_t first_identity = 0;
  for (uint32_t rank = 0; rank < count_; ++rank) {
    Order order;
    order.kind = OrderKind::kBind;
    order.slot = callable.slot();
    order.definition = callables_.definition_for(callable, rank);
    Reply reply;
    transport_.ranks()->ask(rank, order, reply);
    if (reply.error.status != RONDO_OK)
      return fail(error, reply.error.status, "rank %u: %s", rank, reply.error.message);
    if (rank == 0) first_identity = reply.value;
    if (reply.value != first_identity) {
      return fail(
          error, RONDO_INVALID_ARGUMENT,
          "ranks 0 and %u hold different builds of the plugin \"%.200s\", or of one that it "
          "names; give every rank the same file",
          rank, callable.definition().lineage.library);
    }
    callables_.confirm(callable, rank);
  }
  return RONDO_OK;
}

}  // namespace rondo
