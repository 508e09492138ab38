// A signature is refused with its column, or else its arguments can be gathered safely.
#include "callable/signature.h"

#include <cstdlib>
#include <cstring>
#include <string>

#include "callable/foreign_arguments.h"

namespace {

void gather(const rondo::Signature& signature, const std::string& text) {
  static double data[6];
  rondo_tensor matrix{};
  matrix.data = data;
  matrix.dtype = RONDO_F64;
  matrix.ndim = 2;
  matrix.shape[0] = 2;
  matrix.shape[1] = matrix.strides[0] = 3;
  matrix.strides[1] = 1;
  const rondo_arg tensors[] = {{&matrix, RONDO_IN, 0}, {&matrix, RONDO_IN, 0}};
  const uint64_t scalars[] = {0x7FE0000000000000, UINT64_MAX, 7};
  rondo_kernel_call call{};
  call.args = {tensors, scalars, 2, 3};
  call.run_scalars = scalars;
  call.run_scalar_count = 3;
  rondo::ForeignArguments arguments;
  rondo_error error;
  rondo::gather_arguments(signature, text.c_str(), call, arguments, &error);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  rondo::Signature signature;
  rondo_error error;
  if (rondo::parse_signature(text, signature, &error) == RONDO_OK) {
    gather(signature, std::string(text));
  } else if (std::strstr(error.message, "column") == nullptr) {
    std::abort();
  }
  return 0;
}
