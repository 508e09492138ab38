// Loading librondo_mpi.
#include <dlfcn.h>

#include "processes.h"

namespace rondo::platform {

Status open_fabric(int32_t communicator, Fabric** out, rondo_error* error) {
  Path path;
  if (find_neighbour("librondo_mpi.so.1", path, error) != RONDO_OK)
    return prefix(error, RONDO_UNSUPPORTED, "a pod needs Rondo built with MPI: ");
  // MPI can be neither unloaded nor initialised twice.
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  void* open = library == nullptr ? nullptr : dlsym(library, kOpenFabricSymbol);
  if (open == nullptr) return fail(error, RONDO_UNSUPPORTED, "a pod needs MPI: %s", dlerror());
  return reinterpret_cast<OpenFabric>(open)(RONDO_VERSION_TEXT, communicator, out, error);
}

}  // namespace rondo::platform
