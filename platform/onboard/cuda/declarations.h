// The little of cuda.h that this port uses, so that Rondo builds without CUDA. A test in tests/cuda
// compares all of it with that header.
#pragma once

#include <cstddef>
#include <cstdint>

namespace rondo::platform::cuda {

using Result = int;
using Address = uintptr_t;
using Context = struct ContextObject*;
using Stream = struct StreamObject*;
using Event = struct EventObject*;
using Graph = struct GraphObject*;
using Node = struct NodeObject*;
using Executable = struct ExecutableObject*;
using HostFunction = void (*)(void*);

// Our name, its value, and the header's name.
#define RONDO_CUDA_CONSTANTS(C)                                     \
  C(kSuccess, 0, CUDA_SUCCESS)                                      \
  C(kOutOfMemory, 2, CUDA_ERROR_OUT_OF_MEMORY)                      \
  C(kStubLibrary, 34, CUDA_ERROR_STUB_LIBRARY)                      \
  C(kNoDevice, 100, CUDA_ERROR_NO_DEVICE)                           \
  C(kNotReady, 600, CUDA_ERROR_NOT_READY)                           \
  C(kMaxPitch, 11, CU_DEVICE_ATTRIBUTE_MAX_PITCH)                   \
  C(kMultiprocessors, 16, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) \
  C(kNonBlocking, 1, CU_STREAM_NON_BLOCKING)                        \
  C(kUntimed, 2, CU_EVENT_DISABLE_TIMING)                           \
  C(kPortable, 1, CU_MEMHOSTALLOC_PORTABLE)                         \
  C(kHostMemory, 1, CU_MEMORYTYPE_HOST)                             \
  C(kDeviceMemory, 2, CU_MEMORYTYPE_DEVICE)                         \
  C(kUnifiedMemory, 4, CU_MEMORYTYPE_UNIFIED)                       \
  C(kPointerType, 2, CU_POINTER_ATTRIBUTE_MEMORY_TYPE)              \
  C(kPointerBuffer, 7, CU_POINTER_ATTRIBUTE_BUFFER_ID)              \
  C(kPointerIsManaged, 8, CU_POINTER_ATTRIBUTE_IS_MANAGED)          \
  C(kPointerOrdinal, 9, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)        \
  C(kThreadLocalMode, 1, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)       \
  C(kRelaxedMode, 2, CU_STREAM_CAPTURE_MODE_RELAXED)                \
  C(kNotCapturing, 0, CU_STREAM_CAPTURE_STATUS_NONE)                \
  C(kCapturing, 1, CU_STREAM_CAPTURE_STATUS_ACTIVE)                 \
  C(kSetDependencies, 1, CU_STREAM_SET_CAPTURE_DEPENDENCIES)        \
  C(kCopyNode, 1, CU_GRAPH_NODE_TYPE_MEMCPY)                        \
  C(kHostNode, 3, CU_GRAPH_NODE_TYPE_HOST)

// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared.
#define RONDO_CUDA_CONSTANT(name, value, theirs) constexpr int name = (value);
RONDO_CUDA_CONSTANTS(RONDO_CUDA_CONSTANT)
#undef RONDO_CUDA_CONSTANT

// Handles up to this one stand for a default stream of whichever context is current.
constexpr uintptr_t kLastDefaultStream = 2;

struct CopySide {
  size_t x, y, z, level;
  int memory_type;
  void* host;
  Address device;
  void* array;
  Context context;  // Only in a copy between contexts.
  size_t pitch;
  size_t height;  // Rows from one slice to the next.
};

// Both CUDA_MEMCPY3D and CUDA_MEMCPY3D_PEER.
struct Copy3D {
  CopySide from, to;
  size_t width, height, depth;
};

struct UpdateOutcome {
  int result;
  Node node, earlier_node;
};

// The name in the header, what the exported symbol adds to it, and the parameters.
#define RONDO_CUDA_FUNCTIONS(F)                                                            \
  F(cuInit, , (unsigned))                                                                  \
  F(cuGetErrorName, , (Result, const char**))                                              \
  F(cuGetErrorString, , (Result, const char**))                                            \
  F(cuDeviceGetCount, , (int*))                                                            \
  F(cuDeviceGet, , (int*, int))                                                            \
  F(cuDeviceGetName, , (char*, int, int))                                                  \
  F(cuDeviceGetAttribute, , (int*, int, int))                                              \
  F(cuDeviceTotalMem, _v2, (size_t*, int))                                                 \
  F(cuDevicePrimaryCtxRetain, , (Context*, int))                                           \
  F(cuDevicePrimaryCtxRelease, _v2, (int))                                                 \
  F(cuCtxGetCurrent, , (Context*))                                                         \
  F(cuCtxSetCurrent, , (Context))                                                          \
  F(cuCtxEnablePeerAccess, , (Context, unsigned))                                          \
  F(cuMemGetInfo, _v2, (size_t*, size_t*))                                                 \
  F(cuMemAlloc, _v2, (Address*, size_t))                                                   \
  F(cuMemFree, _v2, (Address))                                                             \
  F(cuMemHostAlloc, , (void**, size_t, unsigned))                                          \
  F(cuMemFreeHost, , (void*))                                                              \
  F(cuPointerGetAttributes, , (unsigned, int*, void**, Address))                           \
  F(cuMemcpyAsync, , (Address, Address, size_t, Stream))                                   \
  F(cuMemcpy3DAsync, _v2, (const Copy3D*, Stream))                                         \
  F(cuMemcpy3DPeerAsync, , (const Copy3D*, Stream))                                        \
  F(cuLaunchHostFunc, , (Stream, HostFunction, void*))                                     \
  F(cuStreamCreate, , (Stream*, unsigned))                                                 \
  F(cuStreamDestroy, _v2, (Stream))                                                        \
  F(cuStreamGetCtx, , (Stream, Context*))                                                  \
  F(cuStreamSynchronize, , (Stream))                                                       \
  F(cuStreamWaitEvent, , (Stream, Event, unsigned))                                        \
  F(cuEventCreate, , (Event*, unsigned))                                                   \
  F(cuEventDestroy, _v2, (Event))                                                          \
  F(cuEventRecord, , (Event, Stream))                                                      \
  F(cuEventQuery, , (Event))                                                               \
  F(cuEventElapsedTime, , (float*, Event, Event))                                          \
  F(cuThreadExchangeStreamCaptureMode, , (int*))                                           \
  F(cuStreamBeginCapture, _v2, (Stream, int))                                              \
  F(cuStreamEndCapture, , (Stream, Graph*))                                                \
  F(cuStreamIsCapturing, , (Stream, int*))                                                 \
  F(cuStreamGetCaptureInfo, _v2, (Stream, int*, uint64_t*, Graph*, const Node**, size_t*)) \
  F(cuStreamUpdateCaptureDependencies, , (Stream, Node*, size_t, unsigned))                \
  F(cuGraphGetNodes, , (Graph, Node*, size_t*))                                            \
  F(cuGraphNodeGetType, , (Node, int*))                                                    \
  F(cuGraphMemcpyNodeGetParams, , (Node, Copy3D*))                                         \
  F(cuGraphDestroy, , (Graph))                                                             \
  F(cuGraphInstantiateWithFlags, , (Executable*, Graph, unsigned long long))               \
  F(cuGraphExecUpdate, _v2, (Executable, Graph, UpdateOutcome*))                           \
  F(cuGraphExecDestroy, , (Executable))                                                    \
  F(cuGraphLaunch, , (Executable, Stream))

}  // namespace rondo::platform::cuda
