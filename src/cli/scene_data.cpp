#include "cli/scene_data.h"

#include <algorithm>
#include <list>
#include <set>

#include "cli/npy.h"

namespace rondo::cli {
namespace {

DenseArray load_npy(const Path& path) {
  std::ifstream in = open_input(path);
  return read_npy(in, path.string());
}

void check_shape(const Path& path, const Shape& found, const std::string& name,
                 const Shape& wanted) {
  if (found == wanted) return;
  refuse(path.string() + " has shape " + format_shape(found) + ", but " + name + " has shape " +
         format_shape(wanted));
}

DenseArray initial_array(const SceneTensor& spec) {
  if (spec.input.empty()) {
    DenseArray array(*spec.dtype, spec.shape.value_or(Shape()), spec.name);
    std::ranges::fill(array.bytes(), 0);
    return array;
  }
  DenseArray array = load_npy(spec.input);
  if (spec.dtype != nullptr && spec.dtype != &array.dtype()) {
    refuse(spec.input.string() + " holds " + array.dtype().name + ", but " + spec.name +
           " has dtype " + spec.dtype->name);
  }
  if (spec.shape) check_shape(spec.input, array.shape(), spec.name, *spec.shape);
  return array;
}

void check_outputs(const Scene& scene) {
  std::set<Path> taken;
  for (const SceneTensor& tensor : scene.tensors) {
    if (!tensor.expected.empty()) taken.insert(weakly_canonical(absolute(tensor.expected)));
  }
  for (const SceneTensor& tensor : scene.tensors) {
    if (tensor.output.empty() || taken.insert(resolve_output(tensor.output)).second) continue;
    refuse(tensor.name + " would overwrite " + tensor.output.string() +
           ", which is an expected file or another output");
  }
}

}  // namespace

SceneData::SceneData(const Scene& scene, bool repeated) : scene_(scene) {
  check_outputs(scene);
  for (const SceneTensor& spec : scene.tensors) {
    Tensor& tensor = tensors_.emplace_back(Tensor{spec, initial_array(spec), {}, {}, {}});
    const DenseArray& array = tensor.array;
    if (!spec.expected.empty()) {
      tensor.expected = load_npy(spec.expected);
      check_shape(spec.expected, tensor.expected->shape(), spec.name, array.shape());
    }
    if (repeated && spec.access != RONDO_IN && !spec.input.empty()) {
      tensor.initial.assign(array.bytes().begin(), array.bytes().end());
    }
    if (rondo_tensor_wrap(&tensor.view, array.element(0), array.dtype().code,
                          static_cast<uint32_t>(array.shape().size()),
                          array.shape().data()) != RONDO_OK) {
      refuse(spec.name + ": no view can have shape " + format_shape(array.shape()));
    }
    if (spec.access == RONDO_IN) tensor.view.flags = RONDO_TENSOR_READ_ONLY;
  }
  for (const Tensor& tensor : tensors_) args_.push_back({&tensor.view, tensor.spec.access, 0});
}

rondo_args SceneData::args() const {
  return {args_.data(), scene_.scalars.data(), static_cast<uint32_t>(args_.size()),
          static_cast<uint32_t>(scene_.scalars.size())};
}

void SceneData::reset() {
  for (const Tensor& tensor : tensors_) {
    if (tensor.spec.access == RONDO_IN) continue;
    if (tensor.initial.empty()) std::ranges::fill(tensor.array.bytes(), 0);
    std::ranges::copy(tensor.initial, tensor.array.element(0));
  }
}

std::string SceneData::mismatches() const {
  std::string lines;
  for (const Tensor& tensor : tensors_) {
    if (!tensor.expected) continue;
    if (const auto mismatch =
            find_mismatch(tensor.array, *tensor.expected, tensor.spec.tolerance)) {
      lines += (lines.empty() ? "" : "\n") + tensor.spec.name + " differs from " +
               tensor.spec.expected.string() + ": " + *mismatch;
    }
  }
  return lines;
}

std::vector<DenseArray> SceneData::copy_results() const {
  std::vector<DenseArray> results;
  for (const Tensor& tensor : tensors_) {
    if (tensor.spec.access == RONDO_IN) continue;
    results.emplace_back(tensor.array.dtype(), tensor.array.shape(), tensor.spec.name);
    std::ranges::copy(tensor.array.bytes(), results.back().element(0));
  }
  return results;
}

std::string SceneData::differences(const std::vector<DenseArray>& results,
                                   const std::string& source) const {
  std::string lines;
  auto result = results.begin();
  for (const Tensor& tensor : tensors_) {
    if (tensor.spec.access == RONDO_IN) continue;
    if (const auto mismatch = find_mismatch(tensor.array, *result++, {})) {
      lines += (lines.empty() ? "" : "\n") + tensor.spec.name + " differs from " + source + ": " +
               *mismatch;
    }
  }
  return lines;
}

void SceneData::write_outputs() const {
  std::list<StagedFile> files;
  for (const Tensor& tensor : tensors_) {
    if (tensor.spec.output.empty()) continue;
    StagedFile& file = files.emplace_back(tensor.spec.output);
    file.write(npy_preamble(tensor.array.dtype().code, tensor.array.shape()));
    file.write(tensor.array.bytes());
    file.finish();
  }
  for (StagedFile& file : files) file.commit();
}

}  // namespace rondo::cli
