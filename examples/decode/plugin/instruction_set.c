#include <stdlib.h>

#include "operations.h"

const operations* choose_operations(void) {
  if (getenv("DECODE_BASELINE")) return &baseline_operations;
#ifdef DECODE_HAS_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return &avx2_operations;
#endif
  return &baseline_operations;
}
