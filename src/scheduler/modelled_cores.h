// The cores' steps as a modelled chip takes them: the Scheduler's usual ones, with the seed's say
// in which ready task comes next, and with what the model must know of each block.
#pragma once

#include "scheduler/scheduler.h"

namespace rondo {

class ModelledCores {
 public:
  explicit ModelledCores(Scheduler& scheduler) : scheduler_(scheduler) {}

  platform::CoreProgram program();
  // `model` has all but the steps.
  void begin_run(RunState& run, platform::ModelledRun model);

 private:
  static ModelledCores& of(void* context) { return *static_cast<ModelledCores*>(context); }
  Core& core(uint32_t index) { return scheduler_.cores()[index]; }
  bool start(uint32_t index);
  void end_block(uint32_t index, uint64_t sample_ns);
  void forget_times();

  Scheduler& scheduler_;
  RunState* run_ = nullptr;
};

}  // namespace rondo
