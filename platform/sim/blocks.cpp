// A block's time on its core: what it costs, when its kernel is really called, and its waits.
#include "onboard/guarded.h"
#include "sim/chip.h"
#include "sim/violation.h"

namespace rondo::sim {
namespace {

void charge(Chip& chip, uint32_t index, uint64_t cost_ns) {
  BlockInHand& hand = chip.cores[index].hand;
  hand.end_ns = saturating_add(std::max(hand.end_ns, chip.now_ns), cost_ns);
  hand.cost_ns = saturating_add(hand.cost_ns, cost_ns);
  uint64_t& busy_ns = chip.busy_ns[chip.core_infos[index].kind];
  busy_ns = saturating_add(busy_ns, cost_ns);
}

int32_t call_kernel(const BlockInHand& hand) {
  return platform::guarded(*hand.thrown, [&] { return hand.kernel(hand.call); });
}

// Core 0 may wait in place unless another core's kernel lies on it, and a block that must stay on
// its thread always does.
bool needs_coroutine(const Chip& chip, const Core& core) {
  const bool may_bury = chip.has_nested && (core.index != 0 || chip.burying_core != 0);
  return !core.hand.block.is_on_caller && (core.hand.block.is_gang || may_bury);
}

// Around a kernel's running: the whole call, or from one wait to the next.
bool begin_stretch(Chip& chip, Core& core, bool may_give_up = false) {
  if (!chip.run.enter_kernels(core.hand.call, may_give_up)) return false;
  if (chip.options.check) chip.access_check.before_call(core.index, core.hand.block);
  if (chip.options.measured_costs) core.hand.began_ns = platform::now_ns();
  return true;
}

void end_stretch(Chip& chip, const Core& core) {
  if (chip.options.measured_costs)
    charge(chip, core.index, platform::now_ns() - core.hand.began_ns);
  if (chip.options.check) chip.access_check.after_call(core.hand.block, core.hand.code != 0);
}

void end_call(Chip& chip, uint32_t index) {
  const BlockInHand& hand = chip.cores[index].hand;
  if (hand.kernel != nullptr) {
    const platform::BlockEnd end = chip.run.returned(hand.call, hand.code);
    if (chip.options.check) chip.access_check.end_block(index, hand.block, end);
  }
  plan(chip, index, Core::Step::kFinish, std::max(hand.end_ns, chip.now_ns));
}

void call_here(Chip& chip, Core& core) {
  const bool could_bury = chip.burying_core != core.index;
  core.hand.stack_top = __builtin_frame_address(0);
  core.hand.is_in_call = true;
  // The other blocks of a gang may be waiting for this one.
  if (begin_stretch(chip, core, !core.hand.block.is_gang)) {
    core.hand.code = call_kernel(core.hand);
    end_stretch(chip, core);
  }
  core.hand.is_in_call = false;
  if (could_bury && chip.burying_core == core.index) {
    chip.burying_core = 0;
    if (std::exchange(chip.is_core_0_due, false)) plan(chip, 0, Core::Step::kGoOn, chip.now_ns);
  }
  end_call(chip, core.index);
}

// False if the core has found nothing, as when it stands by for a gang.
bool follow_list(Chip& chip, uint32_t index) {
  if (!chip.program.start(chip.program.context, index)) return false;
  chip.program.finish(chip.program.context, index);
  plan(chip, index, Core::Step::kLook, chip.now_ns);
  return true;
}

void run_errand(void* pointer) {
  Core& core = *static_cast<Core*>(pointer);
  Chip& chip = *core.chip;
  take_the_stage(chip);
  if (core.errand == Core::Errand::kCall) return call_here(chip, core);
  if (core.errand == Core::Errand::kOwnList) {
    if (!follow_list(chip, core.index)) plan(chip, core.index, Core::Step::kRest, chip.now_ns);
    return;
  }
  const auto is_uncovered = [](void* context, bool /*idle*/) {
    return static_cast<Chip*>(context)->burying_core == 0;
  };
  chip.run.stand_in(chip.run.context, 0, {&chip, is_uncovered});
  plan(chip, 0, Core::Step::kGoOn, chip.now_ns);
}

void begin_block(Chip& chip, uint32_t index) {
  BlockInHand& hand = chip.cores[index].hand;
  hand.code = 0;
  hand.cost_ns = hand.paced_ns = 0;
  hand.end_ns = chip.now_ns;
  // The run has failed, and its tasks pass through unrun.
  if (hand.kernel == nullptr) return end_call(chip, index);

  hand.block = chip.run.block(hand.call);
  if (hand.call->task == 0) {  // A recording's own node, which only gathers edges.
    hand.code = call_kernel(hand);
    return end_call(chip, index);
  }
  hand.end_ns = saturating_add(hand.end_ns, chip.options.dispatch_ns);
  if (!chip.options.measured_costs)
    charge(chip, index, declared_cost_ns(chip.options, hand.block, *hand.thrown, hand.code));
  if (hand.code != 0) return end_call(chip, index);
  hand.paced_ns = chip.adversary.paced_block_ns();
  hand.drags_left = chip.adversary.drag_count();
  drag_block(chip, index);
}

}  // namespace

bool prepare_coroutine(Chip& chip, Core& core, Core::Errand errand) {
  core.errand = errand;
  const int failure = core.coroutine.prepare(run_errand, &core, chip.thread_options, core.index);
  if (failure == 0) return true;
  // The others take over the tasks of a lane, but nobody else may suit a nested task.
  if (errand == Core::Errand::kOwnList && !chip.has_nested) return false;
  rondo_error error;
  fail(&error, RONDO_OUT_OF_MEMORY, "could not be run: the system refused a thread (errno %d)",
       failure);
  if (errand == Core::Errand::kCall) {
    blame(chip.run, core.hand.call->task, core.hand.block.kernel_name, error);
  } else {
    prefix(&error, error.status, "a nested task ");
    chip.run.fail(chip.run.context, error);
  }
  return false;
}

void resume(Chip& chip, uint32_t index) {
  Core& core = chip.cores[index];
  core.is_on_coroutine = true;
  const bool has_returned = core.coroutine.resume();
  take_the_stage(chip);
  core.is_on_coroutine = !has_returned;
}

void stand_in_for_core_0(Chip& chip) {
  chip.is_submitting = false;
  if (prepare_coroutine(chip, chip.cores[0], Core::Errand::kStandIn)) return resume(chip, 0);
  chip.is_core_0_due = true;
}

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
    if (index == 0) return follow_list(chip, index);
    if (!prepare_coroutine(chip, core, Core::Errand::kOwnList)) return false;
    resume(chip, index);
    return true;
  }
  core.hand.kernel = nullptr;
  core.hand.is_called_by_launch = false;
  core.hand.is_stepped = true;
  const bool has_started = core.hand.is_stepped = chip.program.start(chip.program.context, index);
  if (has_started) begin_block(chip, index);
  return has_started;
}

void drag_block(Chip& chip, uint32_t index) {
  BlockInHand& hand = chip.cores[index].hand;
  if (hand.drags_left != 0) {
    --hand.drags_left;
    hand.paced_ns += tuning::kStallPeriodNs;
    advance_pacing(chip, tuning::kStallPeriodNs);
    const uint64_t drag_ns = chip.adversary.drag_ns(hand.cost_ns);
    hand.end_ns = saturating_add(hand.end_ns, drag_ns);
    plan(chip, index, Core::Step::kDrag, saturating_add(chip.now_ns, drag_ns));
    return;
  }
  // A stall spoils the times, so it is kept for graphs that could lack an edge.
  const uint64_t stall_ns =
      chip.is_hand_ordered
          ? chip.adversary.stall_ns(hand.end_ns - std::min(hand.end_ns, chip.now_ns))
          : 0;
  hand.end_ns = saturating_add(hand.end_ns, stall_ns);
  if (stall_ns != 0 || chip.adversary.acts_late()) {
    plan(chip, index, Core::Step::kCall, hand.end_ns);
  } else {
    call_block(chip, index);
  }
}

void end_block(Chip& chip, uint32_t index) {
  BlockInHand& hand = chip.cores[index].hand;
  if (hand.paced_ns != 0) advance_pacing(chip, chip.adversary.paced_block_ns());
  // The choice between cores and devices needs true costs. A core that waits reads the clock
  // itself.
  const uint64_t sample_ns = chip.devices != nullptr ? hand.cost_ns : hand.paced_ns;
  chip.run.block_ends(chip.run.context, index, hand.is_stepped ? sample_ns : 0);
  if (std::exchange(hand.is_stepped, false)) chip.program.finish(chip.program.context, index);
}

void call_block(Chip& chip, uint32_t index) {
  Core& core = chip.cores[index];
  if (core.hand.is_called_by_launch) return plan(chip, index, Core::Step::kGoOn, chip.now_ns);
  if (!needs_coroutine(chip, core)) return call_here(chip, core);
  if (prepare_coroutine(chip, core, Core::Errand::kCall)) return resume(chip, index);
  end_call(chip, index);
}

void pause_kernel(Chip& chip, uint32_t index) {
  Core& core = chip.cores[index];
  if (core.hand.is_in_call) end_stretch(chip, core);
  wait_in_place(chip, index);
  if (core.hand.is_in_call) begin_stretch(chip, core);
}

}  // namespace rondo::sim

namespace rondo::platform {

int32_t launch(Chip& chip, rondo_kernel_fn kernel, const rondo_kernel_call& call, Thrown& thrown) {
  sim::Core& core = chip.cores[call.core];
  const sim::BlockInHand outer = core.hand;
  if (outer.is_in_call) {
    sim::end_stretch(chip, core);
    core.hand = {};
  }
  core.hand.kernel = kernel;
  core.hand.call = &call;
  core.hand.thrown = &thrown;
  if (core.hand.is_stepped) return 0;
  core.hand.is_called_by_launch = core.coroutine_is_here();
  sim::begin_block(chip, call.core);
  sim::wait_in_place(chip, call.core);
  if (core.hand.is_called_by_launch && core.step == sim::Core::Step::kGoOn) {
    sim::call_here(chip, core);
    sim::wait_in_place(chip, call.core);
  }
  if (outer.is_in_call) {
    core.hand = outer;
    sim::begin_stretch(chip, core);
  }
  return 0;
}

void note_nested_submit(Chip& chip, uint32_t core) {
  chip.has_nested = true;
  uint64_t& end_ns = chip.cores[core].hand.end_ns;
  end_ns = saturating_add(std::max(end_ns, chip.now_ns), chip.options.submit_ns);
  sim::plan(chip, core, sim::Core::Step::kGoOn, end_ns);
  sim::pause_kernel(chip, core);
}

bool may_pass_on(Chip& chip, uint32_t core, const rondo_arg& arg) {
  if (!chip.options.check) return true;
  const sim::BlockInHand& hand = chip.cores[core].hand;
  return chip.access_check.lies_within(arg, hand.call->args,
                                       {reinterpret_cast<uintptr_t>(__builtin_frame_address(0)),
                                        reinterpret_cast<uintptr_t>(hand.stack_top)});
}

void await_gang(Chip& chip, uint32_t core, std::atomic<uint32_t>& word, uint32_t expected) {
  while (word.load() == expected) {
    chip.cores[core].barrier = &word;
    sim::pause_kernel(chip, core);
  }
}

void signal_gang(Chip& chip, std::atomic<uint32_t>& word) {
  if (sim::ring_if_outside(chip)) return;
  for (uint32_t core = 0; core < chip.info.core_count; ++core) {
    if (chip.cores[core].barrier == &word) sim::end_wait(chip, core);
  }
}

}  // namespace rondo::platform
