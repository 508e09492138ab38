#include "config/config_json.h"

#include "config/diagnostics.h"
#include "config/ring_sizes.h"

namespace rondo {
namespace {

constexpr uint64_t kVersion = 1;
constexpr const char* kKeys[] = {"version",       "runtime_env", "timeout_ms", "diagnostics",
                                 "output_prefix", "run_scalars", "dump_tasks"};
constexpr const char* kRingKeys[] = {kRingFields[0].name, kRingFields[1].name, kRingFields[2].name};

Status read_size(const json::Value& value, uint64_t& out, rondo_error* error) {
  if (value.kind != json::Kind::kString) return json::read(value, out, error);
  if (parse_size(value.text, &out)) return RONDO_OK;
  return json::refuse(value, error,
                      "%s: \"%.40s\" is not a size: a whole number that fits 64 bits, with an "
                      "optional K, M, G, KiB, MiB or GiB",
                      value.key, value.text.data());
}

Status read_ring_field(const json::Value& value, const RingField& field, rondo_runtime_env& out,
                       rondo_error* error) {
  const bool per_ring = value.kind == json::Kind::kList;
  if (per_ring && value.item_count != RONDO_RING_COUNT) {
    return json::refuse(value, error, "%s takes one value or a list of exactly %d, not of %u",
                        field.name, RONDO_RING_COUNT, value.item_count);
  }
  for (size_t ring = 0; ring < RONDO_RING_COUNT; ++ring) {
    const json::Value& entry = per_ring ? value.items()[ring] : value;
    RONDO_TRY(read_size(entry, (out.*field.entries)[ring], error));
    rondo_error fault;
    if (check_ring_sizes(out, &fault) != RONDO_OK) {
      return json::refuse(entry, error, "%s", fault.message);
    }
  }
  return RONDO_OK;
}

Status read_rings(const json::Value& object, rondo_runtime_env& out, rondo_error* error) {
  RONDO_TRY(json::check_object(object, kRingKeys, error));
  for (const RingField& field : kRingFields) {
    if (const auto* value = object.find(field.name)) {
      RONDO_TRY(read_ring_field(*value, field, out, error));
    }
  }
  return RONDO_OK;
}

Status read_diagnostics(const json::Value& list, uint32_t& out, rondo_error* error) {
  RONDO_TRY(json::expect(list, json::Kind::kList, error));
  for (const json::Value& item : list.items()) {
    size_t bit = 0;
    RONDO_TRY(json::read_choice(item, kDiagnosticNames, bit, error));
    out |= 1U << bit;
  }
  return RONDO_OK;
}

Status check_keys(const json::Value& object, rondo_error* error) {
  for (const json::Value& member : object.items()) {
    if (json::nearest(member.key, kKeys) != nullptr) continue;
    if (const char* ring_key = json::nearest(member.key, kRingKeys)) {
      return json::refuse_key(member, error,
                              "unknown key \"%.80s\" here; did you mean %s, inside runtime_env?",
                              member.key, ring_key);
    }
  }
  return json::check_object(object, kKeys, error);
}

void write_numbers(std::span<const uint64_t> numbers, json::Writer& out) {
  out.raw("[");
  for (size_t at = 0; at < numbers.size(); ++at) out.raw(at == 0 ? "" : ", ").number(numbers[at]);
  out.raw("]");
}

Status check_writable(const rondo_call_config& config, rondo_error* error) {
  RONDO_TRY(check_ring_sizes(config.runtime_env, error));
  if (config.diagnostics >> std::size(kDiagnosticNames) != 0 || config.reserved != 0) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "the config has unknown diagnostics bits, or a non-zero reserved field");
  }
  if (config.run_scalar_count > (config.run_scalars == nullptr ? 0 : RONDO_MAX_SCALARS)) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "run_scalar_count is %u; it is at most %d, and 0 if run_scalars is NULL",
                config.run_scalar_count, RONDO_MAX_SCALARS);
  }
  for (const TextField& field : kTextFields) {
    std::string_view text = config.*field.text == nullptr ? "" : config.*field.text;
    while (!text.empty()) {
      const size_t length = json::utf8_length(text);
      if (length == 0)
        return fail(error, RONDO_INVALID_ARGUMENT, "%s is not UTF-8, as JSON requires", field.name);
      text.remove_prefix(length);
    }
  }
  return RONDO_OK;
}

}  // namespace

Status read_config(const json::Value& object, rondo_call_config& out,
                   std::span<uint64_t, RONDO_MAX_SCALARS> run_scalars, rondo_error* error) {
  out = {};
  out.struct_size = sizeof out;
  RONDO_TRY(json::check_version(object, kVersion, error));
  RONDO_TRY(check_keys(object, error));
  if (const auto* value = object.find("runtime_env")) {
    RONDO_TRY(read_rings(*value, out.runtime_env, error));
  }
  if (const auto* value = object.find("timeout_ms")) {
    RONDO_TRY(json::read(*value, out.timeout_ms, error));
  }
  if (const auto* value = object.find("diagnostics")) {
    RONDO_TRY(read_diagnostics(*value, out.diagnostics, error));
  }
  for (const TextField& field : kTextFields) {
    const auto* value = object.find(field.name);
    if (value != nullptr && value->kind != json::Kind::kNull)
      RONDO_TRY(json::read(*value, out.*field.text, error));
  }
  if (const auto* value = object.find("run_scalars")) {
    RONDO_TRY(json::read_scalars(*value, run_scalars, out.run_scalar_count, error));
    out.run_scalars = run_scalars.data();
  }
  return RONDO_OK;
}

Status write_config(const rondo_call_config& config, json::Writer& out, rondo_error* error) {
  RONDO_TRY(check_writable(config, error));
  out.raw("{\n  \"version\": ").number(kVersion).raw(",\n  \"runtime_env\": {");
  const char* separator = "\n    ";
  for (const RingField& field : kRingFields) {
    out.raw(std::exchange(separator, ",\n    ")).string(field.name).raw(": ");
    write_numbers(config.runtime_env.*field.entries, out);
  }
  out.raw("\n  },\n  \"timeout_ms\": ").number(config.timeout_ms).raw(",\n  \"diagnostics\": [");
  separator = "";
  for (size_t bit = 0; bit < std::size(kDiagnosticNames); ++bit) {
    if ((config.diagnostics >> bit & 1U) == 0) continue;
    out.raw(std::exchange(separator, ", ")).string(kDiagnosticNames[bit]);
  }
  out.raw("]");
  for (const TextField& field : kTextFields) {
    if (config.*field.text != nullptr)
      out.raw(",\n  ").string(field.name).raw(": ").string(config.*field.text);
  }
  if (config.run_scalar_count != 0) {
    write_numbers({config.run_scalars, config.run_scalar_count}, out.raw(",\n  \"run_scalars\": "));
  }
  out.raw("\n}\n");
  return RONDO_OK;
}

}  // namespace rondo
