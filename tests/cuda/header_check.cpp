// Compares our declarations with NVIDIA's cuda.h. It passes by compiling.
#include <cuda.h>

#include <string_view>
#include <type_traits>

#include "more_declarations.h"

namespace {

namespace ours = rondo::platform::cuda;
using namespace ours;

template <class Theirs, class Ours>
constexpr bool kIsPair = false;

#define PAIR(theirs, mine) \
  template <>              \
  constexpr bool kIsPair<theirs, ours::mine> = true;
PAIR(CUcontext, Context)
PAIR(CUstream, Stream)
PAIR(CUevent, Event)
PAIR(CUgraph, Graph)
PAIR(CUgraphNode, Node)
PAIR(CUgraphExec, Executable)
PAIR(CUmodule, Module)
PAIR(CUfunction, Function)
PAIR(CUDA_MEMCPY3D, Copy3D)
PAIR(CUDA_MEMCPY3D_PEER, Copy3D)
PAIR(CUgraphExecUpdateResultInfo, UpdateOutcome)

template <class Theirs, class Ours>
constexpr bool is_alike() {
  using T = std::remove_const_t<Theirs>;
  using O = std::remove_const_t<Ours>;
  if constexpr (std::is_const_v<Theirs> != std::is_const_v<Ours>) {  // NOLINT(*-branch-clone)
    return false;
  } else if constexpr (std::is_same_v<T, O> || kIsPair<T, O>) {
    return true;
  } else if constexpr (std::is_pointer_v<T> && std::is_pointer_v<O>) {
    return is_alike<std::remove_pointer_t<T>, std::remove_pointer_t<O>>();
  } else if constexpr (std::is_enum_v<T>) {
    return std::is_same_v<O, int> && sizeof(T) == sizeof(O);
  } else if constexpr (std::is_integral_v<T> && std::is_integral_v<O>) {
    return sizeof(T) == sizeof(O) && std::is_signed_v<T> == std::is_signed_v<O>;
  } else {
    return false;
  }
}

template <class... Theirs, class... Ours>
constexpr bool is_alike(CUresult (* /*theirs*/)(Theirs...), ours::Result (* /*ours*/)(Ours...)) {
  return (is_alike<Theirs, Ours>() && ...);
}

// The header renames a function by a macro where the symbol has a version.
#define TEXT(name) #name
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CHECK_FUNCTION(name, suffix, parameters)                       \
  static_assert(std::string_view(TEXT(name)) == #name #suffix, #name); \
  static_assert(is_alike(&name, static_cast<ours::Result(*) parameters>(nullptr)), #name);
// NOLINTEND(bugprone-macro-parentheses)
RONDO_CUDA_FUNCTIONS(CHECK_FUNCTION)
RONDO_CUDA_MORE_FUNCTIONS(CHECK_FUNCTION)

#define CHECK_CONSTANT(name, value, theirs) static_assert(ours::name == int{theirs}, #theirs);
RONDO_CUDA_CONSTANTS(CHECK_CONSTANT)
RONDO_CUDA_MORE_CONSTANTS(CHECK_CONSTANT)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments name types and members.
#define CHECK_FIELD(Theirs, theirs, Ours, mine)                           \
  static_assert(offsetof(Theirs, theirs) == offsetof(ours::Ours, mine) && \
                sizeof(Theirs{}.theirs) == sizeof(ours::Ours{}.mine) &&   \
                sizeof(Theirs) == sizeof(ours::Ours));
#define CHECK_SIDE(Theirs, side, mine)                            \
  CHECK_FIELD(Theirs, side##XInBytes, Copy3D, mine.x)             \
  CHECK_FIELD(Theirs, side##Y, Copy3D, mine.y)                    \
  CHECK_FIELD(Theirs, side##Z, Copy3D, mine.z)                    \
  CHECK_FIELD(Theirs, side##LOD, Copy3D, mine.level)              \
  CHECK_FIELD(Theirs, side##MemoryType, Copy3D, mine.memory_type) \
  CHECK_FIELD(Theirs, side##Host, Copy3D, mine.host)              \
  CHECK_FIELD(Theirs, side##Device, Copy3D, mine.device)          \
  CHECK_FIELD(Theirs, side##Pitch, Copy3D, mine.pitch)            \
  CHECK_FIELD(Theirs, side##Height, Copy3D, mine.height)
#define CHECK_COPY(Theirs)                         \
  CHECK_SIDE(Theirs, src, from)                    \
  CHECK_SIDE(Theirs, dst, to)                      \
  CHECK_FIELD(Theirs, WidthInBytes, Copy3D, width) \
  CHECK_FIELD(Theirs, Height, Copy3D, height)      \
  CHECK_FIELD(Theirs, Depth, Copy3D, depth)
// NOLINTEND(bugprone-macro-parentheses)
// NOLINTBEGIN(bugprone-sizeof-expression)
CHECK_COPY(CUDA_MEMCPY3D)
CHECK_COPY(CUDA_MEMCPY3D_PEER)
CHECK_FIELD(CUDA_MEMCPY3D_PEER, srcContext, Copy3D, from.context)
CHECK_FIELD(CUDA_MEMCPY3D_PEER, dstContext, Copy3D, to.context)
CHECK_FIELD(CUgraphExecUpdateResultInfo, errorFromNode, UpdateOutcome, earlier_node)
// NOLINTEND(bugprone-sizeof-expression)

}  // namespace

int main() {
  const auto last = reinterpret_cast<uintptr_t>(CU_STREAM_PER_THREAD);
  return last == ours::kLastDefaultStream && reinterpret_cast<uintptr_t>(CU_STREAM_LEGACY) < last
             ? 0
             : 1;
}
