// The tests' kernels for a real GPU. The script `run` compiles them to PTX with Clang, and needs no
// CUDA toolkit for that. The stand-in runs their twins in gpu.cpp.
#define KERNEL extern "C" __attribute__((global)) void
#define MIX_FUNCTION static inline __attribute__((device))
#include "devices/mix.h"

KERNEL mix(const mix_work work) { mix_run(&work); }
KERNEL empty(int /*unused*/) {}
KERNEL fault(volatile int* nowhere) { *nowhere = 1; }
