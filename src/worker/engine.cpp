// Making and ending the engine, and reading what a run asks of it.
#include "worker/engine.h"

#include "base/sized_struct.h"
#include "base/tuning.h"
#include "config/call_config.h"
#include "config/ring_sizes.h"
#include "parts.h"

namespace rondo {

Engine::Engine(const Allocator& allocator)
    : allocator_(allocator), spaces_(allocator), blocks_(allocator) {}

Engine::~Engine() {
  stop();
  if (chip_ != nullptr) platform::destroy_chip(chip_);
}

void Engine::stop() {
  if (std::exchange(is_stopped_, true)) return;
  if (children() != nullptr) children_->stop();
  if (chip_ == nullptr) return;
  if (devices() != nullptr) {
    for (uint32_t space = 1; space <= spaces_.last(); ++space) blocks_.free_space(space);
    devices_.reset();
  }
  if (epoch_ == platform::process_epoch()) slot_.scheduler().let_outsiders_leave();
  platform::stop_cores(*chip_);
}

Status Engine::start(const rondo_worker_options& options, MakeChildren make_children,
                     rondo_error* error) {
  // First, so that bad settings on one rank fail them all, and leave none waiting.
  if (options.level == RONDO_LEVEL_POD) RONDO_TRY(start_children(options, make_children, error));
  RONDO_TRY(read_default_ring_sizes(default_sizes_, error));
  RONDO_TRY(slot_.tracer().configure(options.level, error));
  RONDO_TRY(platform::create_chip(options, allocator_, &chip_, error));
  epoch_ = platform::process_epoch();
  const bool runs_inline =
      platform::chip_info(*chip_).runs_inline && (options.flags & RONDO_WORKER_NO_INLINE) == 0;
  RONDO_TRY(slot_.create(*chip_, queue_capacity(), runs_inline, error));
  if (options.level == RONDO_LEVEL_HOST) RONDO_TRY(start_children(options, make_children, error));
  if (options.level == RONDO_LEVEL_CHIP && options.device_count != 0)
    RONDO_TRY(start_devices(options, error));
  RONDO_TRY(slot_.attach(children(), devices(), error));
  if constexpr (!kIsMinimal) {
    options_ = options;
    options_.processors = options_.devices = nullptr;
    if (options.platform_options != nullptr && chip_info().is_modelled) {
      if (!copy_text(allocator_, options.platform_options, platform_options_))
        return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for platform_options");
      options_.platform_options = platform_options_.data();
    }
  }
  return platform::start_cores(*chip_, slot_.program(), error);
}

uint32_t Engine::queue_capacity() const {
  return static_cast<uint32_t>(std::clamp(default_sizes_.ring_task_window[0],
                                          tuning::kSmallestQueue, tuning::kLargestQueue));
}

Status Engine::make_slot(uint32_t index, RunSlot*& out, rondo_error* error) {
  platform::Chip* chip = chip_;
  if (chip_info().is_modelled) RONDO_TRY(platform::create_chip(options_, allocator_, &chip, error));
  RunSlot* const slot = allocator_.create<RunSlot>(allocator_, spaces_, blocks_, index);
  const auto make = [&] {
    if (slot == nullptr) return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for another run");
    RONDO_TRY(slot->tracer().configure(options_.level, error));
    RONDO_TRY(slot->create(*chip, queue_capacity(), false, error));
    RONDO_TRY(slot->attach(children(), nullptr, error));
    return chip != chip_ ? platform::start_cores(*chip, slot->program(), error) : Status{RONDO_OK};
  };
  const Status status = make();
  out = status == RONDO_OK ? slot : nullptr;
  if (status == RONDO_OK) return status;
  allocator_.destroy(slot);
  if (chip != chip_) platform::destroy_chip(chip);
  return status;
}

void Engine::destroy_slot(RunSlot* slot) {
  platform::Chip& chip = slot->scheduler().chip();
  if (epoch_ == platform::process_epoch()) slot->scheduler().let_outsiders_leave();
  if (&chip != chip_) platform::stop_cores(chip);
  allocator_.destroy(slot);
  if (&chip != chip_) platform::destroy_chip(&chip);
}

Status Engine::start_children(const rondo_worker_options& options, MakeChildren make_children,
                              rondo_error* error) {
  Children* made = nullptr;
  RONDO_TRY(make_children(options.level, allocator_, slot_.scheduler(), blocks_, made, error));
  children_.reset(made);
  RONDO_TRY(made->start(options, error));
  if (made->add_spaces(spaces_)) return RONDO_OK;
  return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the children's spaces");
}

Status Engine::start_devices(const rondo_worker_options& options, rondo_error* error) {
  Devices* made = nullptr;
  RONDO_TRY(make_devices(allocator_, slot_.scheduler(), made, error));
  devices_.reset(made);
  slot_.scheduler().attend_to(made->executor());
  return made->start(options, spaces_, error);
}

Status Engine::check_rank(rondo_error* error) const {
  if (own_rank() == 0) return RONDO_OK;
  return fail(error, RONDO_INVALID_STATE,
              "this is rank %u of a pod, which only serves; see rondo_worker_serve", own_rank());
}

Status Engine::read_config(const rondo_call_config* given, rondo_call_config& out,
                           rondo_error* error) const {
  RONDO_TRY(read_sized(given, out, "rondo_call_config", error));
  if (given == nullptr) {
    out.runtime_env = default_sizes_;
    return RONDO_OK;
  }
  const rondo_runtime_env none{};
  const bool overrides = std::memcmp(&out.runtime_env, &none, sizeof none) != 0;
  out.runtime_env = overrides ? layer_ring_sizes(out.runtime_env, default_sizes_) : default_sizes_;
  if (overrides) RONDO_TRY(check_ring_sizes(out.runtime_env, error));
  return check_call_config(out, error);
}

Status Engine::read_request(const rondo_args* args, const rondo_call_config* config, bool timed,
                            RunRequest& out, rondo_error* error) const {
  constexpr uint64_t kNanosPerMilli = 1'000'000;
  out.began_ns = timed ? platform::now_ns() : 0;
  RONDO_TRY(read_config(config, out.config, error));
  if ((out.config.diagnostics |= slot_.tracer().bits_from_environment()) != 0) [[unlikely]] {
    if (!platform::kHasFiles)
      return fail(error, RONDO_UNSUPPORTED, "diagnostics is set, but this build writes none");
    if (!timed) out.began_ns = platform::now_ns();
  }
  out.interrupts = {out.config.cancel, platform::kForever, out.config.timeout_ms};
  if (out.config.timeout_ms != 0) {
    out.interrupts.deadline_ns = saturating_add(
        platform::now_ns(), saturating_multiply(out.config.timeout_ms, kNanosPerMilli));
  }
  out.args = args != nullptr ? *args : rondo_args{};
  const Status status = orchestrator().check_args(out.args, false, error);
  return status == RONDO_OK ? status : prefix(error, status, "the run's arguments: ");
}

}  // namespace rondo
