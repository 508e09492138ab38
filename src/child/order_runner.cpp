#include "child/order_runner.h"

#include <string_view>

#include "hierarchical/staging.h"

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
  if (lost_writes_ && definition.inherited != nullptr)
    slots_[slot]->callable.watch_uses(&*lost_writes_);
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

// A submitted write to an input is refused, since its view is read-only. One made through a view of
// the child's own making, or by a kernel, shows only afterwards, and would be lost with the copy.
void OrderRunner::run(ReceivedOrder& order, rondo_cancel_token& token, Reply& reply) {
  const auto hash_of = [&](uint32_t index) {
    const rondo_tensor& view = order.views[index];
    return std::hash<std::string_view>()(
        {static_cast<const char*>(view.data), static_cast<size_t>(packed_bytes(view))});
  };
  struct Input {
    uint32_t index;
    size_t hash;
  } inputs[RONDO_MAX_TENSORS];
  size_t input_count = 0;
  for (uint32_t index = 0; index < order.args.tensor_count; ++index) {
    if ((order.views[index].flags & kViewIsInputCopy) == 0) continue;
    order.views[index].flags &= ~kViewIsInputCopy;
    inputs[input_count++] = {index, hash_of(index)};
  }
  call(order, token, reply);
  if (lost_writes_) lost_writes_->settle(reply.error);
  for (const Input& input : std::span(inputs, input_count)) {
    if (reply.error.status != RONDO_OK || hash_of(input.index) == input.hash) continue;
    fail(&reply.error, RONDO_INVALID_ARGUMENT,
         "tensors[%u] was written, though its access only reads; submit it as RONDO_INOUT",
         input.index);
  }
}

void OrderRunner::call(const Order& order, rondo_cancel_token& token, Reply& reply) {
  rondo_call_config config = order.config != nullptr ? *order.config : rondo_call_config{};
  config.struct_size = sizeof config;
  config.cancel = &token;
  platform::set_float_mode(order.float_mode);
  worker_->engine().set_membership({order.rank, order.member_count});
  if (!has_devices_) {
    worker_->run_in_turn(*slots_[order.slot], &order.args, &config, nullptr, &reply.error);
    return;
  }
  rondo_run_stats stats{};
  stats.struct_size = sizeof stats;
  worker_->run_in_turn(*slots_[order.slot], &order.args, &config, &stats, &reply.error);
  reply.has_device_work = 1;
  reply.device_work = {stats.bytes_to_devices, stats.bytes_from_devices, stats.device_task_count,
                       stats.device_launch_count};
}

}  // namespace rondo
