// A scene's callable, bound to a worker of its own.
#pragma once

#include <rondo/rondo.h>

#include "cli/scene.h"
#include "cli/worker_options.h"

namespace rondo::cli {

// Reads a scene, and its config file if it names one.
Scene load_scene(const Path& path);

class SceneRunner {
 public:
  // `scene` comes from load_scene, and must outlive the runner.
  SceneRunner(const Scene& scene, const rondo_worker_options& options);

  // Throws if the run fails or is interrupted.
  rondo_run_stats run(const rondo_args& args);

  [[nodiscard]] uint32_t core_count() const { return rondo_worker_core_count(worker_.get()); }
  [[nodiscard]] uint32_t device_count() const { return rondo_worker_device_count(worker_.get()); }

 private:
  Worker worker_;
  std::unique_ptr<rondo_callable, decltype(&rondo_unbind_callable)> callable_;
  rondo_call_config config_;
  std::string output_prefix_;
};

}  // namespace rondo::cli
