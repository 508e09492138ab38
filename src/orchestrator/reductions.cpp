// The way of a reducing task through the orchestrator. Diagnostics and a modelled chip hear of the
// task as it was asked for, the domain gets its parts, and a listener hears of both.
#include "orchestrator/orchestrator.h"

namespace rondo {

Status Orchestrator::dispatch_reduction(const Submission& submission, rondo_task_id* out_id) {
  if (out_id != nullptr) *out_id = 0;
  Submission asked = submission;
  asked.part = Part::kAsked;
  rondo_error error;
  if (reducer_ == nullptr) {
    reducer_ = allocator_.create<Reducer>(
        Reducer::Setting{allocator_, spaces_.allocator(0),
                         core_count() + std::max(child_count(), spaces_.last()),
                         children() != nullptr && children()->are_remote()},
        run_.private_memory);
  }
  const Submission* body = reducer_ != nullptr ? reducer_->make_body(asked) : nullptr;
  if (body == nullptr) {
    rondo::fail(&error, RONDO_OUT_OF_MEMORY, "out of memory for its reductions");
    return refuse_node(asked, error);
  }
  if (!reducer_->has_elements()) {
    return admit(*body, reducer_->members(), &error) == RONDO_OK ? dispatch_watched(*body, out_id)
                                                                 : refuse_node(asked, error);
  }
  const bool is_rehearsal = listener_ != nullptr && listener_->is_rehearsal();
  if (!is_rehearsal && reducer_->find_memory(listener_, &error) != RONDO_OK)
    return refuse_node(asked, error);

  RunObserver* const observer = run_.observer();
  if (observer != nullptr) observer->submit_begins(asked);
  if (UseWatcher* watcher = unless_minimal(use_watcher_)) watcher->task_uses(asked);
  if (listener_ != nullptr) listener_->add_node(asked);
  Status status = RONDO_OK;
  if (is_rehearsal) {
    run_.root.skip();
  } else {
    const Busy busy(*this);
    if (scheduler_.is_modelled()) run_.root.note_submit(asked);
    status = reducer_->split(table_.given_count,
                             [&](const Submission& part, std::span<rondo_task> members) {
                               return add_part(part, members);
                             });
  }
  if (has_callers_tasks_) run_callers_tasks();
  if (observer != nullptr) observer->submit_ends();
  if (status == RONDO_OK && out_id != nullptr) *out_id = run_.root.task_count();
  return status;
}

Status Orchestrator::add_part(const Submission& part, std::span<rondo_task> members) {
  rondo_error error;
  if (!part.fills_or_folds() && admit(part, members, &error) != RONDO_OK)
    return refuse_node(part, error);
  if (listener_ != nullptr) listener_->add_node(part);
  const Submission* placed = placement() != nullptr ? placement()->place(part, &error) : &part;
  if (placed == nullptr || (placed != &part && admit(*placed, {}, &error) != RONDO_OK))
    return refuse_node(part, error);
  return run_.root.add_part(*placed) ? Status{RONDO_OK} : refuse_gang(part, nullptr);
}

}  // namespace rondo
