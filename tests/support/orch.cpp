#include "support/orch.h"

#include <mutex>
#include <utility>

namespace harness {
namespace {

rondo_task describe(const Arguments& arguments, const TaskOptions& options) {
  auto task = sized<rondo_task>();
  task.kernel = options.is_for_child ? 1 : 0;
  task.config = options.config;
  task.args = *arguments.get();
  task.after = options.after.data();
  task.after_count = static_cast<uint32_t>(options.after.size());
  task.block_count = options.blocks;
  task.flags = options.flags;
  task.priority = options.priority;
  task.targets = options.targets.data();
  task.target_count = static_cast<uint32_t>(options.targets.size());
  return task;
}

}  // namespace

struct Gate::State {
  std::mutex lock;  // Guards the rest.
  rondo_completion* completion = nullptr;
  bool reached = false;
  bool open = false;
  int32_t code = 0;
};

Gate::Gate() : state_(std::make_shared<State>()) {}

Body Gate::body() const {
  return [state = state_](Call call) {
    const std::lock_guard guard(state->lock);
    state->reached = true;
    return state->open ? state->code : rondo_kernel_defer(call, &state->completion);
  };
}

bool Gate::reached() const {
  const std::lock_guard guard(state_->lock);
  return state_->reached;
}

void Gate::open(int32_t code) {
  if (state_ == nullptr) return;
  const std::lock_guard guard(state_->lock);
  if (std::exchange(state_->open, true)) return;
  state_->code = code;
  if (state_->completion != nullptr) rondo_complete(state_->completion, code);
}

int32_t Orch::kernel(Call call) {
  const auto* body = reinterpret_cast<const Body*>(call->args.scalars[0]);
  return body == nullptr ? 0 : (*body)(call);
}

std::vector<uint64_t> Orch::scalars_for(const Body& body, const TaskOptions& options) {
  if (options.is_for_child) return options.scalars;
  static std::mutex bodies_lock;  // Several threads may be submitting for one graph.
  const std::lock_guard guard(bodies_lock);
  std::vector<uint64_t> scalars{body ? reinterpret_cast<uintptr_t>(&bodies_.emplace_back(body))
                                     : 0};
  for (const uint64_t scalar : options.scalars) scalars.push_back(scalar);
  return scalars;
}

rondo_task_id Orch::submit(const Uses& uses, const Body& body, const TaskOptions& options) {
  const Arguments arguments(uses, scalars_for(body, options));
  const rondo_task task = describe(arguments, options);
  rondo_task_id id = 0;
  status_ = rondo_submit(handle_, &task, &id);
  return id;
}

rondo_task_id Orch::group(const std::vector<Member>& members, uint32_t flags) {
  std::deque<Arguments> arguments;
  std::deque<rondo_task> tasks;
  std::vector<const rondo_task*> list;
  for (const Member& member : members) {
    arguments.emplace_back(member.uses, scalars_for(member.body, member.options));
    list.push_back(&tasks.emplace_back(describe(arguments.back(), member.options)));
  }
  rondo_task_id id = 0;
  status_ =
      rondo_submit_group(handle_, list.data(), static_cast<uint32_t>(list.size()), flags, &id);
  return id;
}

void Orch::scope(const std::function<void()>& inside, uint32_t flags) {
  status_ = rondo_scope_begin(handle_, flags);
  inside();
  status_ = rondo_scope_end(handle_);
}

rondo_tensor Orch::alloc(uint32_t dtype, int64_t count) {
  rondo_tensor block{};
  status_ = rondo_alloc(handle_, dtype, 1, &count, &block);
  return block;
}

rondo_status Orch::wait(const Use& use) {
  status_ = rondo_wait(handle_, &use.view, use.access);
  return status_;
}

Gate Orch::hold(const Uses& uses, const TaskOptions& options) {
  Gate gate;
  submit(uses, gate.body(), options);
  return gate;
}

void Orch::settle() {
  submit({out(word(marker_))}, {}, {.priority = INT32_MIN});
  wait(in(word(marker_)));
}

}  // namespace harness
