#include "cli/scene.h"

#include "cli/json_document.h"

namespace rondo::cli {
namespace {

constexpr uint64_t kSceneVersion = 1;
constexpr const char* kSceneKeys[] = {"version", "plugin",  "callable",
                                      "tensors", "scalars", "config"};
constexpr const char* kTensorKeys[] = {"name",   "input",    "dtype", "shape", "access",
                                       "output", "expected", "rtol",  "atol"};

std::string read_text(const json::Value& value) {
  std::string text = read<const char*>(value);
  if (text.empty()) refuse(value, std::string(value.key) + " is empty");
  return text;
}

Path read_path(const json::Value* value, const Path& directory) {
  return value == nullptr ? Path() : Path(directory / Path(read_text(*value)));
}

const Dtype& read_dtype(const json::Value& value) {
  std::vector<const char*> names;
  for (const Dtype& dtype : all_dtypes()) names.push_back(dtype.name);
  for (const Dtype& dtype : all_dtypes()) names.push_back(dtype.numpy_name);
  size_t choice = 0;
  check(json::read_choice, value, names, choice);
  return all_dtypes()[choice % all_dtypes().size()];
}

Shape read_shape(const json::Value& list) {
  Shape shape;
  for (const json::Value& item : read_list(list, RONDO_MAX_DIMS)) {
    shape.push_back(read<int64_t>(item));
    if (shape.back() < 0) refuse(item, "shape: an extent cannot be negative");
  }
  return shape;
}

uint32_t read_access(const json::Value& value) {
  constexpr const char* kNames[] = {"in", "out", "inout"};
  constexpr uint32_t kAccesses[] = {RONDO_IN, RONDO_OUT, RONDO_INOUT};
  size_t choice = 0;
  check(json::read_choice, value, json::Names(kNames), choice);
  return kAccesses[choice];
}

double read_tolerance(const json::Value& tensor, const char* key) {
  const json::Value* value = tensor.find(key);
  if (value == nullptr) return 0;
  if (tensor.find("expected") == nullptr) {
    refuse(*value, std::string(key) + " has no effect without an \"expected\" file");
  }
  const auto tolerance = read<double>(*value);
  if (tolerance < 0) refuse(*value, std::string(key) + " cannot be negative");
  return tolerance;
}

SceneTensor read_tensor(const json::Value& object, size_t position, const Path& directory) {
  check_object(object, kTensorKeys);
  SceneTensor tensor;
  const json::Value* name = object.find("name");
  tensor.name = name == nullptr ? "tensor " + std::to_string(position) : read_text(*name);
  tensor.input = read_path(object.find("input"), directory);
  tensor.output = read_path(object.find("output"), directory);
  tensor.expected = read_path(object.find("expected"), directory);
  tensor.tolerance = {read_tolerance(object, "rtol"), read_tolerance(object, "atol")};

  if (const auto* dtype = object.find("dtype")) tensor.dtype = &read_dtype(*dtype);
  if (const auto* shape = object.find("shape")) {
    tensor.shape = read_shape(*shape);
    if (tensor.dtype != nullptr && !byte_count(*tensor.dtype, *tensor.shape)) {
      refuse(*shape, "shape is too large for any memory");
    }
  }
  if (tensor.input.empty() && (tensor.dtype == nullptr || !tensor.shape)) {
    refuse(object, R"(a tensor needs an "input" file, or both "dtype" and "shape")");
  }

  const bool only_read = !tensor.input.empty() && tensor.output.empty() && tensor.expected.empty();
  tensor.access = only_read ? RONDO_IN : RONDO_INOUT;
  if (const auto* access = object.find("access")) tensor.access = read_access(*access);
  return tensor;
}

// The object alone, at its own line and column, so that the library's messages point into the
// scene.
std::string isolate(const json::Value& object) {
  std::string text;
  for (std::string_view before = object.source->text().substr(0, object.offset); !before.empty();
       before.remove_prefix(json::utf8_length(before))) {
    text += before.front() == '\n' || before.front() == '\r' ? before.front() : ' ';
  }
  return text.append(object.text);
}

}  // namespace

Scene parse_scene(std::string_view bytes, const Path& path) {
  const JsonDocument document(bytes, path.string());
  const json::Value& root = document.root();
  check(json::check_version, root, kSceneVersion);
  check_object(root, kSceneKeys);

  Scene scene;
  scene.directory = path.parent_path();
  scene.plugin = read_path(&require(root, "plugin"), scene.directory);
  scene.callable = read_text(require(root, "callable"));
  if (const auto* tensors = root.find("tensors")) {
    for (const json::Value& item : read_list(*tensors, RONDO_MAX_TENSORS)) {
      scene.tensors.push_back(read_tensor(item, scene.tensors.size(), scene.directory));
    }
  }
  if (const auto* scalars = root.find("scalars")) {
    uint32_t count = 0;
    scene.scalars.resize(RONDO_MAX_SCALARS);
    check(json::read_scalars, *scalars, scene.scalars, count);
    scene.scalars.resize(count);
  }

  const json::Value* config = root.find("config");
  if (config == nullptr) {
    scene.config = parse_config("{}", path.string());
  } else if (config->kind == json::Kind::kObject) {
    scene.config = parse_config(isolate(*config), path.string());
  } else if (config->kind == json::Kind::kString) {
    scene.config_file = read_path(config, scene.directory);
  } else {
    refuse(*config, "config: expected an object, or the path of a config file");
  }
  return scene;
}

}  // namespace rondo::cli
