#include "worker/concurrent_runs.h"

#include "worker/worker.h"

namespace rondo {

ConcurrentRuns::ConcurrentRuns(Worker& worker, uint32_t run_count)
    : cores(*this, worker.engine().slot().scheduler()),
      turn(worker),
      order(run_count, turn),
      worker_(worker),
      engine_(worker.engine()),
      ports_(cores, engine_.slot()) {
  turn.uses_devices = true;
}

ConcurrentRuns::~ConcurrentRuns() {
  while (Slot* const slot = ports_.next) {
    ports_.next = slot->next;
    engine_.destroy_slot(&slot->slot);
    worker_.allocator().destroy(slot);
  }
}

bool ConcurrentRuns::create() {
  if (!cores.create(worker_.allocator())) return false;
  engine_.slot().scheduler().share(ports_.shared, engine_.slot().scheduler());
  return true;
}

Status ConcurrentRuns::take_slot(RunSlot*& out, rondo_error* error) {
  Slot* last = &ports_;
  while (last->next != nullptr && last->next->is_taken) last = last->next;
  if (last->next == nullptr) {
    RunSlot* made = nullptr;
    RONDO_TRY(engine_.make_slot(last->slot.index() + 1, made, error));
    last->next = worker_.allocator().create<Slot>(cores, *made);
    if (last->next == nullptr) {
      engine_.destroy_slot(made);
      return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for another run");
    }
    made->scheduler().share(last->next->shared, engine_.slot().scheduler());
    cores.add(last->next->shared);
  }
  last->next->is_taken = true;
  out = &last->next->slot;
  return RONDO_OK;
}

void ConcurrentRuns::give_back_slot(const RunSlot& slot) {
  Slot* own = &ports_;
  while (&own->slot != &slot) own = own->next;
  own->is_taken = false;
}

void ConcurrentRuns::give_back_all_slots() {
  for (Slot* slot = ports_.next; slot != nullptr; slot = slot->next) slot->is_taken = false;
}

void ConcurrentRuns::give_back_memory() {
  for (Slot* slot = ports_.next; slot != nullptr; slot = slot->next) {
    if (!slot->is_taken) slot->slot.give_back_memory();
  }
}

bool ConcurrentRuns::carry_out_inner_run() { return worker_.carry_out_inner_run(); }

Status ConcurrentRuns::check_for_cycle(rondo_error* error) {
  const Lock lock(worker_.mutex_);
  return worker_.check_for_cycle(error);
}

}  // namespace rondo
