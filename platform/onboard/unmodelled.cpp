// The calls for modelled chips, which a real chip must link but never gets.
#include "platform.h"

namespace rondo::platform {

void begin_modelled_run(Chip& /*chip*/, const ModelledRun& /*run*/) {}
void end_modelled_run(Chip& /*chip*/, rondo_run_stats* /*stats*/, rondo_error* /*failed*/) {}
void note_submit(Chip& /*chip*/, const Submitted& /*submitted*/) {}
void note_alloc(Chip& /*chip*/, std::span<std::byte> /*memory*/, bool /*is_marked*/) {}
void note_wait(Chip& /*chip*/, const rondo_tensor& /*tensor*/, uint32_t /*access*/) {}
uint64_t seeded_choice(const Chip& /*chip*/, uint64_t /*key*/) { return 0; }

}  // namespace rondo::platform
