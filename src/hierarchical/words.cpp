#include "hierarchical/words.h"

#include "config/diagnostics.h"

namespace rondo {
namespace {

constexpr size_t kEnvWords = sizeof(rondo_runtime_env) / sizeof(uint64_t);

constexpr size_t words_for(size_t bytes) {
  return (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

}  // namespace

void WordWriter::put_text(const char* text) {
  const size_t bytes = text == nullptr ? 0 : std::strlen(text) + 1;
  put(bytes);
  if (bytes == 0) return;
  at_[words_for(bytes) - 1] = 0;  // Recordings are compared word by word.
  std::memcpy(at_, text, bytes);
  at_ += words_for(bytes);
}

const char* WordReader::get_text() {
  const auto bytes = static_cast<size_t>(get());
  return bytes == 0 ? nullptr : reinterpret_cast<const char*>(get(words_for(bytes)));
}

void WordWriter::put_config(const rondo_call_config& config) {
  put(config.diagnostics | uint64_t{config.run_scalar_count} << 32);
  put(config.timeout_ms);
  put(reinterpret_cast<uintptr_t>(config.run_data));
  std::memcpy(at_, &config.runtime_env, sizeof config.runtime_env);
  at_ += kEnvWords;
  put(config.run_scalars, config.run_scalar_count);
  for (const TextField& field : kTextFields) put_text(config.*field.text);
}

rondo_call_config WordReader::get_config() {
  rondo_call_config config{};
  config.struct_size = sizeof config;
  const uint64_t counts = get();
  config.diagnostics = static_cast<uint32_t>(counts);
  config.run_scalar_count = static_cast<uint32_t>(counts >> 32);
  config.timeout_ms = get();
  config.run_data = reinterpret_cast<void*>(static_cast<uintptr_t>(get()));
  std::memcpy(&config.runtime_env, get(kEnvWords), sizeof config.runtime_env);
  if (config.run_scalar_count != 0) config.run_scalars = get(config.run_scalar_count);
  for (const TextField& field : kTextFields) config.*field.text = get_text();
  return config;
}

void WordWriter::put_view(const rondo_tensor& view, uint32_t access, uint64_t place) {
  put(view.dtype | uint64_t{view.ndim} << 32 | uint64_t{access} << 36 | uint64_t{view.flags} << 40 |
      uint64_t{view.space} << 44);
  put(place);
  for (uint32_t d = 0; d < view.ndim; ++d) {
    put(static_cast<uint64_t>(view.shape[d]));
    put(static_cast<uint64_t>(view.strides[d]));
  }
}

uint32_t WordReader::get_view(rondo_tensor& view) {
  const uint64_t head = get();
  view = {};
  view.dtype = static_cast<uint32_t>(head);
  view.ndim = head >> 32 & 0xF;
  view.flags = head >> 40 & 0xF;
  view.space = static_cast<uint32_t>(head >> 44);
  view.data = reinterpret_cast<void*>(static_cast<uintptr_t>(get()));
  for (uint32_t d = 0; d < view.ndim; ++d) {
    view.shape[d] = static_cast<int64_t>(get());
    view.strides[d] = static_cast<int64_t>(get());
  }
  return head >> 36 & 0xF;
}

}  // namespace rondo
