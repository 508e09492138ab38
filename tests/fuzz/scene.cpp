// Any text is refused with its place, or is a scene whose every tensor can be made.
#include "cli/scene.h"

#include <cassert>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace rondo::cli;
  try {
    const Scene scene = parse_scene({reinterpret_cast<const char*>(data), size}, "d/f");
    assert((scene.config == nullptr) != scene.config_file.empty());
    for (const SceneTensor& tensor : scene.tensors) {
      assert(!tensor.input.empty() || (tensor.shape && byte_count(*tensor.dtype, *tensor.shape)));
    }
  } catch (const Failure& failure) {
    assert(std::string_view(failure.what()).starts_with("d/f:"));
  }
  return 0;
}
