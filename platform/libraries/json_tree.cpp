// All that Rondo asks of cJSON.
#include <cjson/cJSON.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <thread>

#include "text.h"

namespace rondo::platform {
namespace {

// Every parse writes a global of cJSON's, so parses take turns. The lock holds a process id, so
// that a forked child takes over from a thread that it did not inherit.
std::atomic<int> parsing_process{0};

JsonKind kind_of(const cJSON* node) {
  if (cJSON_IsObject(node) != 0) return JsonKind::kObject;
  if (cJSON_IsArray(node) != 0) return JsonKind::kList;
  if (cJSON_IsString(node) != 0) return JsonKind::kString;
  if (cJSON_IsNumber(node) != 0) return JsonKind::kNumber;
  return cJSON_IsBool(node) != 0 ? JsonKind::kBool : JsonKind::kNull;
}

JsonNode* wrap(cJSON* node) { return reinterpret_cast<JsonNode*>(node); }

}  // namespace

int parse_json(std::span<const char> text, JsonNode*& out, const char*& stop) {
  const int self = getpid();
  // Acquire pairs with the release below.
  while (parsing_process.exchange(self, std::memory_order_acquire) == self)
    std::this_thread::yield();
  stop = text.data();
  errno = 0;
  out = wrap(cJSON_ParseWithLengthOpts(text.data(), text.size(), &stop, 0));
  const int failure = errno == ENOMEM ? ENOMEM : EINVAL;
  parsing_process.store(0, std::memory_order_release);  // Pairs with the exchange above.
  return out != nullptr ? 0 : failure;
}

JsonFields fields_of(const JsonNode& node) {
  const auto* own = reinterpret_cast<const cJSON*>(&node);
  return {kind_of(own),     own->string,
          own->valuestring, static_cast<uint32_t>(cJSON_GetArraySize(own)),
          wrap(own->child), wrap(own->next)};
}

void free_json(JsonNode* root) { cJSON_Delete(reinterpret_cast<cJSON*>(root)); }

}  // namespace rondo::platform
