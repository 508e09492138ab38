// Any file is refused by name, or is an array that survives being written and read again.
#include "cli/npy.h"

#include <algorithm>
#include <cassert>
#include <sstream>

#include "cli/failure.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace rondo::cli;
  std::optional<DenseArray> array;
  try {
    std::istringstream file(std::string(data, data + size));
    array = read_npy(file, "f");
  } catch (const Failure& failure) {
    assert(failure.exit_code() == kBadInput && std::string_view(failure.what()).starts_with("f: "));
    return 0;
  }
  std::istringstream written(rondo::npy_preamble(array->dtype().code, array->shape())
                                 .append(array->element(0), array->bytes().size()));
  const DenseArray again = read_npy(written, "written");
  assert(&again.dtype() == &array->dtype() && again.shape() == array->shape());
  assert(std::ranges::equal(again.bytes(), array->bytes()));
  return 0;
}
