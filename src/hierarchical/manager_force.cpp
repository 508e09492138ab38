// When a child that does not answer is ended by force.
//
// A run that has failed cancels its children's tasks, and waits for them as a chip waits for its
// kernels. Three things cut that wait short: a timeout, a cancel, and the failure of another member
// of the child's group, for which the child may be waiting.
#include <cinttypes>

#include "hierarchical/worker_manager.h"

namespace rondo {
namespace {

// A timeout asks for a bound on time, so little is added to it.
constexpr uint64_t kTimeoutGraceNs = 250'000'000;
// Long enough for an ordinary kernel to end, and short enough for whoever has pressed Ctrl-C.
constexpr uint64_t kCancelGraceNs = 3'000'000'000;
// The most of a child's loading that its task's own timeout leaves out.
constexpr uint64_t kLoadingAllowanceNs = 4'000'000'000;

}  // namespace

void WorkerManager::kill_the_overdue() {
  if (busy_count_ == 0) return;
  const uint64_t now_ns = platform::now_ns();
  const auto has_passed = [&](uint64_t since_ns, uint64_t grace_ns) {
    return now_ns >= saturating_add(since_ns, grace_ns);
  };
  for (uint32_t index = 0; index < count_; ++index) {
    Child& child = children_[index];
    if (child.plan == nullptr || child.is_killed || transport_.has_answered(index)) continue;
    // The child's task keeps its run, and so the token, from ending.
    ChildrenRun& run = ChildrenRun::of(*child.plan);
    const uint32_t triggered = run.state.interrupts().read().triggered;
    const uint32_t cancel_count = triggered & ~(kHaltedByPod | kEndedByPod);
    if (cancel_count != 0) run.cancelled_ns = std::min(run.cancelled_ns, now_ns);
    const bool is_late = has_passed(deadline_of(index, now_ns), kTimeoutGraceNs);
    const bool would_lose_tensors = !are_remote_ && !spaces_[index].is_empty();
    const bool is_cancelled =
        has_passed(run.cancelled_ns, kCancelGraceNs) && (cancel_count > 1 || !would_lose_tensors);
    const bool is_stranded = cancel_count == 0 && has_passed(child.stranded_ns, kCancelGraceNs);
    if (!is_late && !is_cancelled && !is_stranded && (triggered & kEndedByPod) == 0) continue;
    if (!run.state.halted()) {
      rondo_error cause;
      fail(&cause, RONDO_TIMED_OUT, "it ignored its timeout_ms of %" PRIu64 ", and was ended",
           child.timeout_ms);
      fail_task(*child.plan, *child.kernel, index, cause);
    }
    child.is_killed = true;
    // Nobody asked for this end, so it must not cost data. The tensors lie in the host's memory.
    child.keeps_memory = is_stranded && !is_late;
    transport_.kill(index);
  }
}

// The earlier of the run's and the task's own.
uint64_t WorkerManager::deadline_of(uint32_t index, uint64_t now_ns) {
  constexpr uint64_t kNanosPerMilli = 1'000'000;
  Child& child = children_[index];
  const uint64_t runs_ns = ChildrenRun::of(*child.plan).state.interrupts().read().deadline_ns;
  if (child.timeout_ms == 0) return runs_ns;
  if (transport_.is_loading(index))
    child.loading_ns = std::min(now_ns - child.sent_ns, kLoadingAllowanceNs);
  const uint64_t timeout_ns = saturating_multiply(child.timeout_ms, kNanosPerMilli);
  return std::min(saturating_add(child.sent_ns + child.loading_ns, timeout_ns), runs_ns);
}

void WorkerManager::strand_members(const TaskPlan& plan) {
  if (plan.members.size() == 1) return;
  const uint64_t now_ns = platform::now_ns();
  for (Child& child : children_) {
    if (child.plan == &plan) child.stranded_ns = std::min(child.stranded_ns, now_ns);
  }
}

}  // namespace rondo
