// A plugin or a Python package loads OpenMP privately, where only its file name gives it away.
#include "linux/openmp.h"

#include <dlfcn.h>
#include <link.h>

#include <climits>
#include <cstdio>
#include <string_view>

namespace rondo::platform {
namespace {

int copy_path_if_openmp(dl_phdr_info* object, size_t /*size*/, void* out) {
  std::string_view name = object->dlpi_name;
  name.remove_prefix(name.rfind('/') + 1);
  if (!name.starts_with("libgomp") && !name.starts_with("libomp") && !name.starts_with("libiomp"))
    return 0;
  (void)std::snprintf(static_cast<char*>(out), PATH_MAX, "%s", object->dlpi_name);
  return 1;
}

template <class Function>
void look_up(void* library, const char* name, Function& out) {
  out = reinterpret_cast<Function>(dlsym(library, name));
}

}  // namespace

OpenMp find_openmp() {
  OpenMp found;
  char path[PATH_MAX];
  if (found.is_complete() || dl_iterate_phdr(copy_path_if_openmp, path) == 0) return found;
  // It must not be unloaded under the functions that this returns.
  void* library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  if (library == nullptr) return found;
  look_up(library, "omp_get_num_places", found.place_count);
  look_up(library, "omp_get_place_num_procs", found.place_size);
  look_up(library, "omp_get_place_proc_ids", found.place_ids);
  dlclose(library);
  return found;
}

}  // namespace rondo::platform
