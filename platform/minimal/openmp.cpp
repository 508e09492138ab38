// Without the dynamic loader, OpenMP is found only if the program was linked with it.
#include "linux/openmp.h"

namespace rondo::platform {

OpenMp find_openmp() { return {}; }

}  // namespace rondo::platform
