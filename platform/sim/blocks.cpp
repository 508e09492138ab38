// A block's time on its core: what it costs, when its kernel is really called, and its barriers.
#include "onboard/guarded.h"
#include "sim/chip.h"

namespace rondo::sim {
namespace {

void charge(Chip& chip, uint32_t index, uint64_t cost_ns) {
  chip.cores[index].end_ns =
      saturating_add(std::max(chip.cores[index].end_ns, chip.now_ns), cost_ns);
  chip.cores[index].cost_ns = saturating_add(chip.cores[index].cost_ns, cost_ns);
  uint64_t& busy_ns = chip.busy_ns[chip.core_infos[index].kind];
  busy_ns = saturating_add(busy_ns, cost_ns);
}

void call_kernel(Core& core) {
  core.code = platform::guarded(*core.thrown, [&] { return core.kernel(core.block.call); });
}

// A block that must stay on core 0's thread waits at a barrier in place.
bool needs_coroutine(const Core& core) { return core.block.is_gang && !core.block.is_on_caller; }

// Around a kernel's running: the whole call, or from one barrier to the next.
void begin_stretch(Chip& chip, Core& core) {
  if (chip.options.check) chip.access_check.before_call(core.index, core.block);
  if (chip.options.measured_costs) core.began_ns = platform::now_ns();
}

void end_stretch(Chip& chip, const Core& core) {
  if (chip.options.measured_costs) charge(chip, core.index, platform::now_ns() - core.began_ns);
  if (chip.options.check) chip.access_check.after_call(core.block, core.code != 0);
}

void end_call(Chip& chip, uint32_t index) {
  const Core& core = chip.cores[index];
  const bool has_deferred = chip.run.returned(chip.run.context, index, core.code);
  if (chip.options.check && core.kernel != nullptr)
    chip.access_check.end_block(index, core.block, has_deferred);
  plan(chip, index, Core::Step::kFinish, std::max(core.end_ns, chip.now_ns));
}

void follow_list(Chip& chip, uint32_t index) {
  if (chip.program.start(chip.program.context, index))
    chip.program.finish(chip.program.context, index);
  plan(chip, index, Core::Step::kLook, chip.now_ns);
}

// 0 or an errno.
int prepare_coroutine(Chip& chip, Core& core) {
  const auto body = [](void* pointer) {
    Core& self = *static_cast<Core*>(pointer);
    take_the_stage(*self.chip);
    if (self.is_on_own_list) return follow_list(*self.chip, self.index);
    call_kernel(self);
  };
  return core.coroutine.prepare(body, &core, chip.thread_options, core.index);
}

bool prepare_for_barriers(Chip& chip, Core& core) {
  const int failure = prepare_coroutine(chip, core);
  if (failure == 0) return true;
  rondo_error error;
  fail(&error, RONDO_OUT_OF_MEMORY,
       "the system refused a thread for a block of kernel '%.100s' (errno %d)",
       core.block.kernel_name, failure);
  error.task = core.block.call->task;
  chip.run.fail(chip.run.context, error);
  return false;
}

void begin_block(Chip& chip, uint32_t index) {
  Core& core = chip.cores[index];
  core.code = 0;
  core.cost_ns = core.paced_ns = 0;
  core.end_ns = chip.now_ns;
  // The run has failed, and its tasks pass through unrun.
  if (core.kernel == nullptr) return end_call(chip, index);

  core.block = chip.run.block(chip.run.context, index);
  if (core.block.call->task == 0) {  // A recording's own node, which only gathers edges.
    call_kernel(core);
    return end_call(chip, index);
  }
  core.end_ns = saturating_add(core.end_ns, chip.options.dispatch_ns);
  if (!chip.options.measured_costs)
    charge(chip, index, declared_cost_ns(chip.options, core.block, *core.thrown, core.code));
  if (core.code != 0 || (needs_coroutine(core) && !prepare_for_barriers(chip, core)))
    return end_call(chip, index);
  core.paced_ns = chip.adversary.paced_block_ns();
  core.drags_left = chip.adversary.drag_count();
  drag_block(chip, index);
}

}  // namespace

uint64_t declared_cost_ns(const Options& options, const platform::Block& block,
                          platform::Thrown& thrown, int32_t& code) {
  if (block.cost_ns == nullptr)
    return options.costs.find(block.kernel_name, options.default_cost_ns);
  uint64_t cost_ns = 0;
  void* user_data = std::exchange(block.call->user_data, block.cost_user_data);
  code = platform::guarded(thrown, [&] {
    cost_ns = block.cost_ns(block.call);
    return 0;
  });
  block.call->user_data = user_data;
  return cost_ns;
}

bool start_block(Chip& chip, uint32_t index) {
  Core& core = chip.cores[index];
  if (chip.run.has_own_list(chip.run.context, index)) {
    if (index == 0) {
      follow_list(chip, index);
      return true;
    }
    core.is_on_own_list = prepare_coroutine(chip, core) == 0;
    if (!core.is_on_own_list) return false;
    resume_list(chip, index);
    return true;
  }
  core.kernel = nullptr;
  core.is_stepped = true;
  core.is_stepped = chip.program.start(chip.program.context, index);
  if (core.is_stepped) begin_block(chip, index);
  return core.is_stepped;
}

void resume_list(Chip& chip, uint32_t index) {
  Core& core = chip.cores[index];
  const bool has_returned = core.coroutine.resume();
  take_the_stage(chip);
  core.is_on_own_list = !has_returned;
}

void drag_block(Chip& chip, uint32_t index) {
  Core& core = chip.cores[index];
  if (core.drags_left != 0) {
    --core.drags_left;
    core.paced_ns += tuning::kStallPeriodNs;
    advance_pacing(chip, tuning::kStallPeriodNs);
    const uint64_t drag_ns = chip.adversary.drag_ns(core.cost_ns);
    core.end_ns = saturating_add(core.end_ns, drag_ns);
    plan(chip, index, Core::Step::kDrag, saturating_add(chip.now_ns, drag_ns));
    return;
  }
  // A stall spoils the times, so it is kept for graphs that could lack an edge.
  const uint64_t stall_ns =
      chip.is_hand_ordered
          ? chip.adversary.stall_ns(core.end_ns - std::min(core.end_ns, chip.now_ns))
          : 0;
  core.end_ns = saturating_add(core.end_ns, stall_ns);
  if (stall_ns != 0 || chip.adversary.acts_late()) {
    plan(chip, index, Core::Step::kCall, core.end_ns);
  } else {
    call_block(chip, index);
  }
}

void end_block(Chip& chip, uint32_t index) {
  Core& core = chip.cores[index];
  if (core.paced_ns != 0) advance_pacing(chip, chip.adversary.paced_block_ns());
  // The choice between cores and devices needs true costs. A core that waits reads the clock
  // itself.
  const uint64_t sample_ns = chip.devices != nullptr ? core.cost_ns : core.paced_ns;
  chip.run.block_ends(chip.run.context, index, core.is_stepped ? sample_ns : 0);
  if (std::exchange(core.is_stepped, false)) chip.program.finish(chip.program.context, index);
}

void call_block(Chip& chip, uint32_t index) {
  Core& core = chip.cores[index];
  begin_stretch(chip, core);
  bool has_returned = true;
  if (needs_coroutine(core)) {
    has_returned = core.coroutine.resume();
    take_the_stage(chip);
  } else {
    call_kernel(core);
  }
  end_stretch(chip, core);
  if (has_returned) end_call(chip, index);
}

}  // namespace rondo::sim

namespace rondo::platform {

int32_t launch(Chip& chip, rondo_kernel_fn kernel, const rondo_kernel_call& call, Thrown& thrown) {
  chip.cores[call.core].kernel = kernel;
  chip.cores[call.core].thrown = &thrown;
  if (chip.cores[call.core].is_stepped) return 0;
  sim::begin_block(chip, call.core);
  sim::wait_in_place(chip, call.core);
  return 0;
}

void await_gang(Chip& chip, uint32_t core, std::atomic<uint32_t>& word, uint32_t expected) {
  sim::Core& own = chip.cores[core];
  while (word.load() == expected) {
    own.barrier = &word;
    if (sim::needs_coroutine(own)) {
      own.coroutine.pause();
      sim::take_the_stage(chip);
    } else {
      sim::end_stretch(chip, own);
      sim::wait_in_place(chip, core);
      sim::begin_stretch(chip, own);
    }
  }
}

void signal_gang(Chip& chip, std::atomic<uint32_t>& word) {
  for (uint32_t core = 0; core < chip.info.core_count; ++core) {
    if (chip.cores[core].barrier != &word) continue;
    chip.cores[core].barrier = nullptr;
    using Step = sim::Core::Step;
    sim::plan(chip, core, sim::needs_coroutine(chip.cores[core]) ? Step::kCall : Step::kGoOn,
              chip.now_ns);
  }
}

}  // namespace rondo::platform
