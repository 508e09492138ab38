// Runs operations as late, and as far out of order, as their waits allow.
//
// They run one at a time on a thread of the driver's, so that a missing wait gives the same wrong
// result on every machine.
#include <algorithm>

#include "stand_in/machine.h"

namespace stand_in {
namespace {

thread_local Context executing = nullptr;

// Visits operations that have yet to run, and those before each for which `visit` says true.
void walk_back(Operations pending, const std::function<bool(Operation&)>& visit) {
  while (!pending.empty()) {
    const auto operation = pending.back();
    pending.pop_back();
    if (!operation->is_done && visit(*operation))
      pending.insert(pending.end(), operation->earlier.begin(), operation->earlier.end());
  }
}

std::shared_ptr<Operation> choose() {
  const Machine& m = machine();
  std::shared_ptr<Operation> best;
  if (m.wanted_count == 0 || m.settings.holds_all) return best;
  for (const auto& each : m.ready) {
    if (m.runs_only_needed && !each->is_wanted) continue;
    if (m.settings.holds_kernels && each->work.run && each->work.type == kKernelNode) continue;
    if (!best || each->rank < best->rank ||
        (each->rank == best->rank && each->number > best->number))
      best = each;
  }
  return best;
}

void run(Operation& operation) {
  Machine& m = machine();
  if (!operation.work.run || operation.context->fault != kSuccess) return;
  ++(operation.work.type == kKernelNode ? m.counts.kernels_run : m.counts.copies_run);
  Result fault = kSuccess;
  executing = operation.context;
  m.mutex.unlock();
  try {
    operation.work.run();
  } catch (const Refusal& refusal) {
    fault = refusal.result;
  }
  m.mutex.lock();
  executing = nullptr;
  if (fault != kSuccess) operation.context->fault = fault;
}

void finish(Operation& operation) {
  Machine& m = machine();
  operation.is_done = true;
  operation.done_at = std::chrono::steady_clock::now();
  operation.work = {};
  operation.earlier.clear();
  for (const auto& later : std::exchange(operation.later, {})) {
    if (--later->unfinished_count == 0) m.ready.push_back(later);
  }
  if (!operation.is_wanted) return;
  --m.wanted_count;
  if (operation.is_awaited) m.has_finished.notify_all();
}

[[noreturn]] void execute() {
  Machine& m = machine();
  m.mutex.lock();
  for (;;) {
    if (const auto operation = choose()) {
      std::erase(m.ready, operation);
      run(*operation);
      finish(*operation);
    } else {
      m.has_work.wait(m.mutex);
    }
  }
}

}  // namespace

void start_executing() { std::thread(execute).detach(); }

Context executing_context() { return executing; }

std::shared_ptr<Operation> add_operation(Context context, Work work, const Operations& earlier) {
  auto operation = std::make_shared<Operation>();
  operation->work = std::move(work);
  operation->context = context;
  operation->number = ++machine().operation_count;
  for (const auto& each : earlier) {
    if (each->is_done) continue;
    operation->earlier.push_back(each);
    each->later.push_back(operation);
    ++operation->unfinished_count;
  }
  if (operation->unfinished_count == 0) machine().ready.push_back(operation);
  return operation;
}

bool adds_work(const std::shared_ptr<Operation>& operation, const Operations& others) {
  std::set<const Operation*> seen;
  walk_back(others, [&](const Operation& each) { return seen.insert(&each).second; });
  bool found = false;
  walk_back({operation}, [&](const Operation& each) {
    const bool is_new = seen.insert(&each).second;
    found = found || (is_new && each.work.run);
    return is_new;
  });
  return found;
}

void want(const Operations& operations) {
  Machine& m = machine();
  if (m.wanted_count == 0) {
    m.runs_only_needed = m.settings.order == Order::kSeeded
                             ? m.random() % 2 == 0
                             : m.settings.order == Order::kOnlyNeeded;
  }
  for (const auto& each : operations) each->is_awaited = true;
  const uint64_t before = m.wanted_count;
  walk_back(operations, [&](Operation& each) {
    if (std::exchange(each.is_wanted, true)) return false;
    ++m.wanted_count;
    return true;
  });
  if (m.wanted_count != before) m.has_work.notify_all();
}

void await(const Operations& operations) {
  want(operations);
  const Operations kept = operations;  // The lock is let go while this waits.
  machine().has_finished.wait(machine().mutex, [&] {
    return std::all_of(kept.begin(), kept.end(), [](const auto& each) { return each->is_done; });
  });
}

void favour(const std::shared_ptr<Operation>& operation) {
  walk_back({operation}, [&](Operation& each) {
    if (each.rank != UINT64_MAX) return false;
    each.rank = operation->number;
    return true;
  });
}

}  // namespace stand_in
