// The memory of a scene's tensors, and their files.
#pragma once

#include "cli/scene.h"

namespace rondo::cli {

class SceneData {
 public:
  // Reads every input and expected file, and checks that every output could be written, so that a
  // long run is not wasted. `scene` must outlive it. `repeated` keeps what reset() needs.
  SceneData(const Scene& scene, bool repeated);

  [[nodiscard]] rondo_args args() const;

  // Undoes a run.
  void reset();

  // A line for each tensor that differs from its expected file.
  [[nodiscard]] std::string mismatches() const;

  // The tensors that a run may write, and a line for each that now differs from such a copy, which
  // comes from `source`.
  [[nodiscard]] std::vector<DenseArray> copy_results() const;
  [[nodiscard]] std::string differences(const std::vector<DenseArray>& results,
                                        const std::string& source) const;

  // Replaces the outputs only once all of them are on disk.
  void write_outputs() const;

 private:
  struct Tensor {
    const SceneTensor& spec;
    DenseArray array;
    std::optional<DenseArray> expected;
    std::vector<char> initial;  // Empty: zeros.
    rondo_tensor view;
  };

  const Scene& scene_;
  std::vector<Tensor> tensors_;
  std::vector<rondo_arg> args_;
};

}  // namespace rondo::cli
