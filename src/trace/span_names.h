// The names of Rondo's own spans. They are a contract with other tools, and only this table spells
// them.
#pragma once

#include <rondo/worker.h>

#include <iterator>
#include <string_view>

namespace rondo::trace {

enum class Stage : uint8_t {
  kRun,
  kPrewarm,
  kBind,
  kRunnerRun,
  kDeviceWall,
  kOrchestration,
  kScheduling,
  kValidate,
  kSubmit,
  kBlock,
  kCompletion,
};

struct SpanName {
  const char* text = nullptr;  // Null if the level has no such span.
  uint32_t depth = 0;

  // Such a name ends in a dot, and the kernel's follows.
  [[nodiscard]] constexpr bool is_kernels() const { return std::string_view(text).ends_with('.'); }
};

struct Level {
  const char* word;
  SpanName spans[static_cast<size_t>(Stage::kCompletion) + 1];

  [[nodiscard]] constexpr const SpanName& operator[](Stage stage) const {
    return spans[static_cast<size_t>(stage)];
  }
};

// By rondo_worker_options.level, and in each by Stage.
// clang-format off
inline constexpr Level kLevels[] = {
    {"chip", {{"chip.run", 0}, {"chip.prewarm", 0},
              {"chip.run.bind", 1}, {"chip.run.runner_run", 1},
              {"chip.run.runner_run.device_wall", 2},
              {"chip.run.runner_run.device_wall.orch", 3},
              {"chip.run.runner_run.device_wall.sched", 3},
              {"chip.run.validate", 1}, {}, {"core.", 4}, {}}},
    {"host", {{"host.run", 0}, {"host.prewarm", 0}, {}, {}, {}, {"host.graph_build", 1}, {}, {},
              {"host.submit", 2}, {"host.dispatch", 1}, {"host.complete", 1}}},
    {"pod",  {{"pod.run", 0}, {"pod.prewarm", 0}, {}, {}, {}, {"pod.graph_build", 1}, {}, {},
              {"pod.submit", 2}, {"pod.dispatch", 1}, {"pod.complete", 1}}},
};
// clang-format on
static_assert(std::size(kLevels) == RONDO_LEVEL_POD + 1);

// No level has this word.
constexpr std::string_view kCallersWord = "ext";

// Null for an unknown key.
constexpr const char* span_name_of_key(std::string_view key) {
  const Level& chip = kLevels[RONDO_LEVEL_CHIP];
  if (key == "host") return chip[Stage::kRun].text;
  if (key == "device") return chip[Stage::kDeviceWall].text;
  if (key == "orch") return chip[Stage::kOrchestration].text;
  if (key == "sched") return chip[Stage::kScheduling].text;
  return nullptr;
}

}  // namespace rondo::trace
