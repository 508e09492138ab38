#include "sim/scope_check.h"

#include "sim/violation.h"

namespace rondo::sim {

void ScopeCheck::forget() {
  outer_scope_ = 0;
  nodes_.truncate(0);
  uses_.truncate(0);
  edges_.truncate(0);
}

ScopeCheck::Use ScopeCheck::use_of(const rondo_tensor& view, size_t index, uint32_t access) {
  return {view, bounds_of(view), index, access};
}

bool ScopeCheck::conflict(const Use& a, const Use& b) const {
  const bool go_together = std::min(a.access, b.access) >= RONDO_INTO_SUM ||
                           (a.access == RONDO_COMMUTE && b.access == RONDO_COMMUTE);
  return (may_write(a.access) || may_write(b.access)) && !go_together &&
         a.bounds.begin < b.bounds.end && b.bounds.begin < a.bounds.end &&
         run_.overlap(a.view, b.view);
}

std::span<const ScopeCheck::Use> ScopeCheck::uses_of(const Node& node) const {
  return {uses_.data() + node.first_use, node.end_use - node.first_use};
}

void ScopeCheck::note_submit(const platform::Submitted& submitted) {
  if (submitted.outer_manual_scope != outer_scope_) {
    forget();
    outer_scope_ = submitted.outer_manual_scope;
    first_id_ = submitted.id;
  }
  if (outer_scope_ == 0 || (add_node(submitted) && sweep())) return;
  forget();
  blame_lack_of_memory(run_, submitted.id, submitted.kernel_name);
}

bool ScopeCheck::add_node(const platform::Submitted& submitted) {
  Node node{submitted.kernel_name,
            submitted.manual_scope,
            uses_.size(),
            0,
            edges_.size(),
            0,
            false,
            false};
  for (const rondo_task& member : submitted.members) {
    for (uint32_t index = 0; index < member.args.tensor_count; ++index) {
      const rondo_arg& arg = member.args.tensors[index];
      if ((arg.access & RONDO_NO_DEP) == 0 && !uses_.push(use_of(*arg.tensor, index, arg.access)))
        return false;
    }
    for (const rondo_task_id id : std::span(member.after, member.after_count)) {
      if (id < first_id_) continue;
      const auto earlier = static_cast<size_t>(id - first_id_);
      if (!edges_.push(earlier)) return false;
      nodes_[earlier].is_reached = true;
    }
  }
  node.end_use = uses_.size();
  return nodes_.push(node);
}

// Edges point back, so by the time the sweep meets a node it has seen every path that leads there.
bool ScopeCheck::sweep() {
  Node& newest = nodes_.back();
  for (size_t at = nodes_.size() - 1; at-- > 0;) {
    Node& node = nodes_[at];
    bool precedes = std::exchange(node.is_reached, false);
    if (node.was_awaited) continue;
    const bool is_inferred = node.manual_scope == 0 || node.manual_scope != newest.manual_scope;
    for (const Use& own : uses_of(newest)) {
      for (const Use& theirs : uses_of(node)) {
        if (precedes || !conflict(own, theirs)) continue;
        if (is_inferred && !edges_.push(at)) return false;
        precedes = is_inferred || blame_pair(at, theirs, own);
      }
    }
    for (size_t edge = node.first_edge; precedes && edge < node.end_edge; ++edge)
      nodes_[edges_[edge]].is_reached = true;
  }
  newest.end_edge = edges_.size();
  return true;
}

void ScopeCheck::note_wait(const rondo_tensor& tensor, uint32_t access) {
  if (nodes_.empty()) return;
  const Use awaited = use_of(tensor, 0, access);
  for (size_t at = nodes_.size(); at-- > 0;) {
    Node& node = nodes_[at];
    node.was_awaited = node.was_awaited || std::ranges::any_of(uses_of(node), [&](const Use& use) {
                         return conflict(awaited, use);
                       });
    for (size_t edge = node.first_edge; node.was_awaited && edge < node.end_edge; ++edge)
      nodes_[edges_[edge]].was_awaited = true;
  }
}

bool ScopeCheck::blame_pair(size_t earlier, const Use& theirs, const Use& own) {
  const rondo_task_id id = first_id_ + nodes_.size() - 1;
  scratch_.clear();
  scratch_.add(theirs.view);
  if (!scratch_.settle()) {
    blame_lack_of_memory(run_, id, nodes_.back().kernel_name);
    return true;
  }
  uintptr_t shared = 0;
  for_each_stretch(own.view, [&](Stretch stretch) {
    const std::span<const Stretch> met = scratch_.meeting(stretch);
    if (shared == 0 && !met.empty()) shared = std::max(stretch.begin, met[0].begin);
  });
  if (shared == 0) return false;
  rondo_error error;
  fail(&error, RONDO_ACCESS_VIOLATION,
       "conflicts with task %" PRIu64
       " (kernel '%.100s') of its manual scope, with no path between them: "
       "its argument tensors[%zu], at byte offset %" PRId64
       ", overlaps that task's tensors[%zu]; add an `after` edge",
       first_id_ + earlier, nodes_[earlier].kernel_name, own.index, offset_in(own.view, shared),
       theirs.index);
  blame(run_, id, nodes_.back().kernel_name, error);
  return true;
}

}  // namespace rondo::sim
