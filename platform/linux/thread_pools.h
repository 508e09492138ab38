// The thread pools of numerical libraries, which a host's children hold to one thread each.
//
// A child has its share of the processors already, and a pool inside a kernel would crowd them.
// A library reads its variable when it is loaded. So one that a forked child inherits has read it
// too early, and is told through its own function instead.
#pragma once

#include <string_view>

#include "base/array.h"

namespace rondo::platform {

// What a child's environment gets, unless the user has set the variable.
inline constexpr std::string_view kThreadDefaults[] = {
    "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1", "BLIS_NUM_THREADS=1"};

bool is_set(std::string_view assignment);

class ThreadPools {
 public:
  explicit ThreadPools(const Allocator& allocator) : allocator_(allocator), found_(allocator) {}

  // In the parent, since the loader's locks may be held for ever in the child. False if there is no
  // memory.
  [[nodiscard]] bool find();
  // In the child, on each thread that runs kernels: OpenMP keeps its setting by thread.
  void limit() const;

 private:
  struct Setter {
    void* function;
    bool takes_64_bits;
  };

  bool search(const char* library);

  Allocator allocator_;
  Vector<Setter> found_;
};

}  // namespace rondo::platform
