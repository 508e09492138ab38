#include "cli/scene_runner.h"

#include "cli/interrupt.h"

namespace rondo::cli {

Scene load_scene(const Path& path) {
  Scene scene = parse_scene(read_json_text(path), path);
  if (scene.config == nullptr) {
    scene.config = parse_config(read_json_text(scene.config_file), scene.config_file.string());
  }
  return scene;
}

SceneRunner::SceneRunner(const Scene& scene, const rondo_worker_options& options)
    : worker_(create_worker(options)),
      callable_(nullptr, rondo_unbind_callable),
      config_(*scene.config) {
  if (config_.output_prefix != nullptr) {
    output_prefix_ = (scene.directory / config_.output_prefix).string();
    config_.output_prefix = output_prefix_.c_str();
  }
  // Without a slash, the loader would search its own directories.
  const std::string library = absolute(scene.plugin).string();
  rondo_callable_desc desc{};
  desc.struct_size = sizeof desc;
  desc.name = scene.callable.c_str();
  desc.library = library.c_str();
  rondo_callable* callable = nullptr;
  check(rondo_bind_callable, worker_.get(), &desc, &callable);
  callable_.reset(callable);
  check(rondo_prewarm, callable, &config_);
}

rondo_run_stats SceneRunner::run(const rondo_args& args) {
  config_.cancel = catch_interrupts();
  rondo_run_stats stats{};
  stats.struct_size = sizeof stats;
  rondo_error error;
  const rondo_status status = rondo_run_prepared(callable_.get(), &args, &config_, &stats, &error);
  throw_if_interrupted();
  if (status == RONDO_OK) return stats;
  throw Failure(kRunFailed, std::string(rondo_status_name(status)) + ": " + error.message);
}

}  // namespace rondo::cli
