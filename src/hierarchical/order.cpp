#include "hierarchical/order.h"

#include "tensor/tensor.h"

namespace rondo {
namespace {

// An order's first word has its kind, two counts, these flags, and its floating-point mode.
constexpr int kCountBits = 0x3FF;
static_assert(std::max(RONDO_MAX_TENSORS, RONDO_MAX_SCALARS) <= kCountBits);
constexpr uint64_t kHasConfig = uint64_t{1} << 28;
constexpr uint64_t kHasDefinition = uint64_t{1} << 29;

constexpr uint64_t pair(uint32_t low, uint32_t high) { return low | uint64_t{high} << 32; }

void get_pair(WordReader& reader, uint32_t& low, uint32_t& high) {
  const uint64_t word = reader.get();
  low = static_cast<uint32_t>(word);
  high = static_cast<uint32_t>(word >> 32);
}

void put_definition(WordWriter& writer, const Definition& definition) {
  const Lineage& lineage = definition.lineage;
  writer.put_text(lineage.library);
  writer.put_text(lineage.name);
  writer.put(pair(lineage.path[0], lineage.path[1]));
  writer.put(lineage.depth);
  writer.put(pair(definition.flags, definition.replay_cache_entries));
  writer.put(definition.replay_cache_bytes);
  writer.put(definition.identity);
  writer.put(reinterpret_cast<uintptr_t>(definition.inherited));
  writer.put(definition.forgotten.size());
  writer.put(definition.forgotten.data(), definition.forgotten.size());
}

void get_definition(WordReader& reader, Definition& definition) {
  Lineage& lineage = definition.lineage;
  lineage.library = reader.get_text();
  lineage.name = reader.get_text();
  get_pair(reader, lineage.path[0], lineage.path[1]);
  lineage.depth = static_cast<uint32_t>(reader.get());
  get_pair(reader, definition.flags, definition.replay_cache_entries);
  definition.replay_cache_bytes = reader.get();
  definition.identity = reader.get();
  definition.inherited =
      reinterpret_cast<const rondo_callable_desc*>(static_cast<uintptr_t>(reader.get()));
  const auto count = static_cast<size_t>(reader.get());
  definition.forgotten = {reader.get(count), count};
}

}  // namespace

void put_order(WordWriter& writer, const Order& order) {
  writer.put(static_cast<uint64_t>(order.kind) | uint64_t{order.args.tensor_count} << 8 |
             uint64_t{order.args.scalar_count} << 18 | uint64_t{order.float_mode} << 32 |
             (order.config != nullptr ? kHasConfig : 0) |
             (order.definition != nullptr ? kHasDefinition : 0));
  writer.put(pair(order.slot, order.rank | order.member_count << 16));
  writer.put(order.args.scalars, order.args.scalar_count);
  if (order.config != nullptr) writer.put_config(*order.config);
  if (order.definition != nullptr) put_definition(writer, *order.definition);
}

void ReceivedOrder::read(const uint64_t* words) {
  WordReader reader(words);
  const uint64_t head = reader.get();
  kind = static_cast<OrderKind>(head & 0xFF);
  args.tensor_count = head >> 8 & kCountBits;
  args.scalar_count = head >> 18 & kCountBits;
  float_mode = static_cast<platform::FloatMode>(head >> 32);
  get_pair(reader, slot, rank);
  member_count = rank >> 16;
  rank &= 0xFFFF;
  args.scalars = reader.get(args.scalar_count);
  config = (head & kHasConfig) != 0 ? &own_config : nullptr;
  if (config != nullptr) own_config = reader.get_config();
  definition = (head & kHasDefinition) != 0 ? &own_definition : nullptr;
  if (definition != nullptr) get_definition(reader, own_definition);
  args.tensors = uses;
  for (uint32_t index = 0; index < args.tensor_count; ++index) {
    uses[index] = {&views[index], reader.get_view(views[index]), 0};
    // The parent neither orders such a write nor copies it back, so the child must refuse it.
    if (kind == OrderKind::kRun && !writes(uses[index].access))
      views[index].flags |= RONDO_TENSOR_READ_ONLY;
  }
}

}  // namespace rondo
