// What the tests use of cuda.h beyond what the port does, in the same form.
#pragma once

#include "onboard/cuda/declarations.h"

namespace rondo::platform::cuda {

using Module = struct ModuleObject*;
using Function = struct FunctionObject*;

#define RONDO_CUDA_MORE_CONSTANTS(C)                                  \
  C(kInvalidValue, 1, CUDA_ERROR_INVALID_VALUE)                       \
  C(kNotInitialized, 3, CUDA_ERROR_NOT_INITIALIZED)                   \
  C(kInvalidDevice, 101, CUDA_ERROR_INVALID_DEVICE)                   \
  C(kInvalidContext, 201, CUDA_ERROR_INVALID_CONTEXT)                 \
  C(kInvalidHandle, 400, CUDA_ERROR_INVALID_HANDLE)                   \
  C(kIllegalState, 401, CUDA_ERROR_ILLEGAL_STATE)                     \
  C(kNotFound, 500, CUDA_ERROR_NOT_FOUND)                             \
  C(kIllegalAddress, 700, CUDA_ERROR_ILLEGAL_ADDRESS)                 \
  C(kOutOfResources, 701, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES)         \
  C(kNotPermitted, 800, CUDA_ERROR_NOT_PERMITTED)                     \
  C(kCaptureUnsupported, 900, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)  \
  C(kCaptureInvalidated, 901, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)  \
  C(kCaptureWrongThread, 908, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD) \
  C(kUpdateFailure, 910, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE)        \
  C(kUnknown, 999, CUDA_ERROR_UNKNOWN)                                \
  C(kGlobalMode, 0, CU_STREAM_CAPTURE_MODE_GLOBAL)                    \
  C(kCaptureSpoiled, 2, CU_STREAM_CAPTURE_STATUS_INVALIDATED)         \
  C(kKernelNode, 0, CU_GRAPH_NODE_TYPE_KERNEL)

// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared.
#define RONDO_CUDA_CONSTANT(name, value, theirs) constexpr int name = (value);
RONDO_CUDA_MORE_CONSTANTS(RONDO_CUDA_CONSTANT)
#undef RONDO_CUDA_CONSTANT

#define RONDO_CUDA_MORE_FUNCTIONS(F)                                                         \
  F(cuCtxGetDevice, , (int*))                                                                \
  F(cuCtxSynchronize, , ())                                                                  \
  F(cuMemcpy, , (Address, Address, size_t))                                                  \
  F(cuMemHostRegister, _v2, (void*, size_t, unsigned))                                       \
  F(cuMemHostUnregister, , (void*))                                                          \
  F(cuModuleLoadData, , (Module*, const void*))                                              \
  F(cuModuleUnload, , (Module))                                                              \
  F(cuModuleGetFunction, , (Function*, Module, const char*))                                 \
  F(cuLaunchKernel, ,                                                                        \
    (Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream, \
     void**, void**))

}  // namespace rondo::platform::cuda
