// A scene: one run of a plugin's callable, described in JSON.
#pragma once

#include "cli/compare.h"
#include "cli/config_file.h"
#include "cli/files.h"

namespace rondo::cli {

// A path is empty where the scene gives none. The others are joined to the scene's directory.
struct SceneTensor {
  std::string name;
  Path input;
  Path output;
  Path expected;
  const Dtype* dtype = nullptr;  // Beside an input, dtype and shape are checked against it.
  std::optional<Shape> shape;
  uint32_t access = RONDO_IN;
  Tolerance tolerance;
};

struct Scene {
  Path directory;
  Path plugin;
  std::string callable;
  std::vector<SceneTensor> tensors;
  std::vector<uint64_t> scalars;
  Path config_file;
  Config config;  // Null if there is a config_file.
};

// Opens no file.
Scene parse_scene(std::string_view bytes, const Path& path);

}  // namespace rondo::cli
