// The calls in which only a modelled chip has more to do. A real one never gets most of them.
#include "base/cpu.h"
#include "platform.h"

namespace rondo::platform {

uint64_t pacing_now_ns(const Chip& /*chip*/) { return now_ns(); }

void spin_until(Chip& /*chip*/, uint32_t /*core*/, const Goal& goal) {
  do relax();
  while (!goal.reached(goal.context, true));
}

void begin_modelled_run(Chip& /*chip*/, const ModelledRun& /*run*/) {}
void end_modelled_run(Chip& /*chip*/, rondo_run_stats* /*stats*/, rondo_error* /*failed*/) {}
void note_submit(Chip& /*chip*/, const Submitted& /*submitted*/) {}
void note_alloc(Chip& /*chip*/, std::span<std::byte> /*memory*/, bool /*is_marked*/) {}
void note_wait(Chip& /*chip*/, const rondo_tensor& /*tensor*/, uint32_t /*access*/) {}
void note_nested_submit(Chip& /*chip*/, uint32_t /*core*/) {}

bool may_pass_on(Chip& /*chip*/, uint32_t /*core*/, const rondo_arg& /*arg*/) { return true; }

uint64_t seeded_choice(const Chip& /*chip*/, uint64_t /*key*/) { return 0; }

}  // namespace rondo::platform
