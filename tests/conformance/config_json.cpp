#include <rondo/config_json.h>

#include <atomic>
#include <cstring>
#include <memory>
#include <random>
#include <thread>
#include <vector>

#include "support/catch.h"

namespace {

using Config = std::unique_ptr<rondo_call_config, decltype(&rondo_call_config_destroy)>;
using Numbers = std::vector<uint64_t>;

Config from_json(const std::string& text, rondo_error* error = nullptr) {
  rondo_call_config* config = nullptr;
  rondo_call_config_from_json(text.data(), text.size(), "c.json", &config, error);
  return {config, rondo_call_config_destroy};
}

std::string to_json(const rondo_call_config* config) {
  size_t length = 0;
  REQUIRE(rondo_call_config_to_json(config, nullptr, 0, &length, nullptr) == RONDO_OK);
  std::string text(length, '?');
  REQUIRE(rondo_call_config_to_json(config, text.data(), length + 1, nullptr, nullptr) == RONDO_OK);
  return text;
}

Numbers rings(const uint64_t* entries) { return {entries, entries + RONDO_RING_COUNT}; }

}  // namespace

TEST_CASE("a JSON config takes one size or four") {
  const Config config = from_json(R"({"version": 1, "timeout_ms": 250, "output_prefix": "out/a",
      "diagnostics": ["args", "swimlane"], "run_scalars": [3],
      "runtime_env": {"ring_task_window": 128.0, "ring_heap": ["64MiB", 0, 1024, "2 G"]}})");
  REQUIRE(config);
  CHECK(config->struct_size == sizeof *config);
  CHECK(rings(config->runtime_env.ring_task_window) == Numbers{128, 128, 128, 128});
  CHECK(rings(config->runtime_env.ring_heap) == Numbers{64 << 20, 0, 1024, 2ULL << 30});
  CHECK(rings(config->runtime_env.ring_dep_pool) == Numbers{0, 0, 0, 0});
  CHECK(config->timeout_ms == 250);
  CHECK(config->diagnostics == 18);
  CHECK(std::string(config->output_prefix) == "out/a");
  CHECK(Numbers(config->run_scalars, config->run_scalars + config->run_scalar_count) == Numbers{3});
  CHECK_THAT(to_json(config.get()), contains(R"("ring_task_window": [128, 128, 128, 128])"));
}

TEST_CASE("a bad JSON config is refused with file, line and column") {
  const std::pair<const char*, const char*> cases[] = {
      {"{\"runtime_env\": {\n  \"ring_heaps\": 1}}",
       "c.json:2:3: unknown key \"ring_heaps\"; did you mean ring_heap?"},
      {R"({"ring_heap": 1024})", "did you mean ring_heap, inside runtime_env?"},
      {R"({"runtime_env": {"ring_heap": [1024]}})", "1:31: ring_heap takes one value or a list"},
      {R"({"runtime_env": {"ring_heap": 2048.5}})", "1:31: ring_heap: 2048.5 is not a whole"},
      {R"({"runtime_env": {"ring_heap": "64MB"}})", "1:31: ring_heap: \"64MB\" is not a size"},
      {R"({"runtime_env": {"ring_task_window": [4, 12, 4, 4]}})",
       "1:42: ring_task_window[1] = 12 is not a power of two"},
      {R"({"diagnostics": ["span"]})", "did you mean spans?"},
      {R"({"colour": 1, "version": 2})", "version 2 is newer"},
      {"[]", "expected an object"},
  };
  for (const auto& [text, message] : cases) {
    rondo_error error;
    CHECK_FALSE(from_json(text, &error));
    CHECK(error.status == RONDO_INVALID_ARGUMENT);
    CHECK_THAT(error.message, contains(message));
  }
}

TEST_CASE("random configs survive JSON bit for bit") {
  std::mt19937_64 random(4);
  for (int round = 0; round < 200; ++round) {
    const Numbers scalars{random(), UINT64_MAX};
    rondo_call_config config{sizeof config, static_cast<uint32_t>(random() % 32)};
    for (int ring = 0; ring < RONDO_RING_COUNT; ++ring) {
      config.runtime_env.ring_task_window[ring] = 4ULL << random() % 25;
      config.runtime_env.ring_heap[ring] = random() | 1024;
      config.runtime_env.ring_dep_pool[ring] = random() % 2 * INT32_MAX;
    }
    config.timeout_ms = random();
    config.dump_tasks = "1-3, gemm";
    config.output_prefix = "a \"é\"\\\t";
    config.run_scalars = scalars.data();
    config.run_scalar_count = 2;
    const Config back = from_json(to_json(&config));
    REQUIRE(back);
    REQUIRE(std::memcmp(back.get(), &config, offsetof(rondo_call_config, output_prefix)) == 0);
    REQUIRE(std::string(back->output_prefix) == config.output_prefix);
    REQUIRE(std::string(back->dump_tasks) == config.dump_tasks);
    REQUIRE(Numbers(back->run_scalars, back->run_scalars + back->run_scalar_count) == scalars);
  }
}

TEST_CASE("a config is written as JSON whole or not at all") {
  const std::string defaults = to_json(nullptr);
  CHECK(to_json(from_json("{}").get()) == defaults);
  std::string buffer(defaults.size(), '?');
  size_t length = 0;
  CHECK(rondo_call_config_to_json(nullptr, buffer.data(), buffer.size(), &length, nullptr) ==
        RONDO_INVALID_ARGUMENT);
  CHECK(length == defaults.size());
  CHECK(buffer[0] == '\0');

  rondo_call_config config{sizeof config, 1U << 31};
  CHECK(rondo_call_config_to_json(&config, nullptr, 0, &length, nullptr) == RONDO_INVALID_ARGUMENT);
  config = {.struct_size = sizeof config, .output_prefix = "caf\xE9"};
  CHECK(rondo_call_config_to_json(&config, nullptr, 0, &length, nullptr) == RONDO_INVALID_ARGUMENT);
}

TEST_CASE("threads that read JSON at once each get their own error") {
  std::atomic<int> right{0};
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int indent = 0; indent < 4; ++indent) {
    threads.emplace_back([&right, indent] {
      const std::string place = "c.json:1:" + std::to_string(indent + 4) + ":";
      for (int round = 0; round < 200; ++round) {
        rondo_error error;
        from_json(std::string(indent, ' ') + "[1 2]", &error);
        right += std::string(error.message).starts_with(place) ? 1 : 0;
      }
    });
  }
  threads.clear();
  CHECK(right == 800);
}
