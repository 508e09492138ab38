#include <cinttypes>
#include <cstdio>

#include "cli/interrupt.h"
#include "cli/round_table.h"
#include "cli/scene_data.h"
#include "cli/scene_runner.h"
#include "cli/seed_sweep.h"
#include "cli/text.h"

namespace rondo::cli {
namespace {

constexpr uint32_t kMaxRounds = 1000000;
constexpr Option kRunOptions[] = {
    {"rounds", "N", "Run and check it N times, and print a table"},
    {"seeds", "N", "In rondo-sim: run N schedules, and report the first that differs"},
    {"plugin", "FILE", "Use this plugin in place of the scene's"},
    kCoresOption,
    kDevicesOption,
    kDeviceCacheOption,
    kPlatformOption,
};

void check_results(const SceneData& data, const std::string& context) {
  const std::string mismatches = data.mismatches();
  if (!mismatches.empty()) throw Failure(kMismatch, context + mismatches);
}

void run_once(const Scene& scene, SceneRunner& runner, const SceneData& data) {
  const rondo_run_stats stats = runner.run(data.args());
  std::printf("%s: %" PRIu64 " task%s on %u core%s, host %.3f ms, device %.3f ms\n",
              scene.callable.c_str(), stats.task_count, stats.task_count == 1 ? "" : "s",
              runner.core_count(), runner.core_count() == 1 ? "" : "s",
              milliseconds(stats.host_wall_ns), milliseconds(stats.device_wall_ns));
  if (runner.device_count() != 0) {
    std::printf("%s on %s in %" PRIu64 " launch%s, %s copied to devices and %" PRIu64 " back\n",
                counted(stats.device_task_count, "task").c_str(),
                counted(runner.device_count(), "device").c_str(), stats.device_launch_count,
                stats.device_launch_count == 1 ? "" : "es",
                counted(stats.bytes_to_devices, "byte").c_str(), stats.bytes_from_devices);
  }
  check_results(data, "");
}

void run_rounds(uint32_t round_count, SceneRunner& runner, SceneData& data) {
  RoundTable table(round_count, runner.device_count() != 0);
  for (uint32_t round = 1; round <= round_count; ++round) {
    if (round > 1) data.reset();
    table.add(runner.run(data.args()));
    check_results(data, "round " + std::to_string(round) + ": ");
  }
}

void run_scene(const Arguments& arguments) {
  const uint32_t round_count = arguments.count("rounds", 0, kMaxRounds);
  const uint32_t seed_count = arguments.count("seeds", 0, kMaxRounds);
  if (seed_count != 0 && std::string_view(rondo_platform_name()) != "sim")
    refuse("--seeds needs the simulator: use rondo-sim");
  if (seed_count != 0 && round_count != 0) refuse("--seeds and --rounds cannot be combined");
  const rondo_worker_options options = worker_options(arguments);
  Scene scene = load_scene(arguments.operands[0]);
  if (const char* plugin = arguments.find("plugin")) scene.plugin = plugin;
  SceneRunner runner(scene, options);
  SceneData data(scene, round_count > 1 || seed_count != 0);

  if (seed_count != 0) {
    sweep_seeds(seed_count, scene, options, data);
  } else if (round_count == 0) {
    run_once(scene, runner, data);
  } else {
    run_rounds(round_count, runner, data);
  }
  throw_if_interrupted();
  data.write_outputs();

  for (const SceneTensor& tensor : scene.tensors) {
    const char* name = tensor.name.c_str();
    if (!tensor.expected.empty())
      std::printf("%s matches %s\n", name, tensor.expected.string().c_str());
    if (!tensor.output.empty())
      std::printf("%s written to %s\n", name, tensor.output.string().c_str());
  }
}

}  // namespace

const Command kRunCommand{
    "run",       "SCENE.json", 1, 1, "Run a plugin's callable on .npy files, and check its results",
    kRunOptions, run_scene};

}  // namespace rondo::cli
