// A pod must end when it is closed, since its other ranks serve until then, but NumPy arrays may
// still view its memory. So it gets an allocator whose last blocks can be held back.
#pragma once

#include "interpreter.h"

namespace rondo::python {

void define_pod_memory(nb::module_& module);

}  // namespace rondo::python
