#include "child/order_runner.h"

namespace rondo {

OrderRunner::~OrderRunner() {
  for (size_t slot = 0; slot < slots_.size(); ++slot) forget(slot);
  if (worker_ != nullptr) worker_->destroy();
}

void OrderRunner::forget(size_t slot) {
  if (slots_[slot] != nullptr) std::exchange(slots_[slot], nullptr)->drop();
}

Status OrderRunner::define(uint32_t slot, const Definition& definition, rondo_error* error) {
  // First, or the loader would answer with an earlier build of the same file.
  for (const uint64_t other : definition.forgotten) {
    if (other < slots_.size()) forget(static_cast<size_t>(other));
  }
  while (slots_.size() <= slot) {
    if (!slots_.push(nullptr))
      return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the list of callables");
  }
  forget(slot);

  const Lineage& lineage = definition.lineage;
  rondo_callable_desc desc{};
  desc.struct_size = sizeof desc;
  desc.flags = definition.flags;
  desc.name = lineage.name;
  desc.library = lineage.library;
  desc.replay_cache_bytes = definition.replay_cache_bytes;
  desc.replay_cache_entries = definition.replay_cache_entries;
  RONDO_TRY(worker_->bind(definition.inherited != nullptr ? definition.inherited : &desc,
                          slots_[slot], error, {lineage.path, lineage.depth}));
  if (definition.identity == 0 || definition.identity == slots_[slot]->callable.identity())
    return RONDO_OK;
  forget(slot);
  return fail(error, RONDO_INVALID_STATE,
              "the plugin \"%.300s\" is another build than the one that was bound; bind it again",
              lineage.library);
}

bool OrderRunner::bind(const Order& order, Reply& reply) {
  reply.is_defined = reply.has_device_work = 0;
  if (order.definition == nullptr) return true;
  reply.is_defined = define(order.slot, *order.definition, &reply.error) == RONDO_OK ? 1 : 0;
  if (reply.is_defined != 0) reply.value = slots_[order.slot]->callable.identity_with_children();
  return reply.is_defined != 0;
}

void OrderRunner::run(const Order& order, rondo_cancel_token& token, Reply& reply) {
  rondo_call_config config = order.config != nullptr ? *order.config : rondo_call_config{};
  config.struct_size = sizeof config;
  config.cancel = &token;
  platform::set_float_mode(order.float_mode);
  worker_->engine().set_membership({order.rank, order.member_count});
  if (!has_devices_) {
    worker_->run(*slots_[order.slot], &order.args, &config, nullptr, &reply.error);
    return;
  }
  rondo_run_stats stats{};
  stats.struct_size = sizeof stats;
  worker_->run(*slots_[order.slot], &order.args, &config, &stats, &reply.error);
  reply.has_device_work = 1;
  reply.device_work = {stats.bytes_to_devices, stats.bytes_from_devices, stats.device_task_count,
                       stats.device_launch_count};
}

}  // namespace rondo
