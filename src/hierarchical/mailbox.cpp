#include "hierarchical/mailbox.h"

namespace rondo {

static_assert(16 + platform::kMaxDevices +
                  (kMaxOptionsBytes + platform::kMaxCores / 8) / sizeof(uint64_t) <
              kMaxOrderWords);

void ChildSetup::write(WordWriter writer) const {
  for (const uint64_t word :
       {parent, uint64_t{options.core_count}, uint64_t{options.cube_count}, uint64_t{options.flags},
        uint64_t{is_crowded}, uint64_t{processors.size()}}) {
    writer.put(word);
  }
  writer.put(processors.data(), processors.size());
  writer.put_text(options.platform_options);
  writer.put(options.stack_bytes);
  writer.put(options.device_cache_bytes);
  writer.put(options.device_count);
  for (const uint32_t ordinal : std::span(options.devices, options.device_count))
    writer.put(ordinal);
}

void ChildSetup::read(WordReader reader) {
  parent = reader.get();
  options.struct_size = sizeof options;
  for (uint32_t* field : {&options.core_count, &options.cube_count, &options.flags})
    *field = static_cast<uint32_t>(reader.get());
  is_crowded = reader.get() != 0;
  const auto words = static_cast<size_t>(reader.get());
  processors = {reader.get(words), words};
  options.platform_options = reader.get_text();
  options.stack_bytes = reader.get();
  options.device_cache_bytes = reader.get();
  options.device_count = static_cast<uint32_t>(reader.get());
  for (uint32_t& ordinal : std::span(devices, options.device_count))
    ordinal = static_cast<uint32_t>(reader.get());
  options.devices = options.device_count != 0 ? devices : nullptr;
}

}  // namespace rondo
