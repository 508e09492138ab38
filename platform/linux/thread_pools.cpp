#include "linux/thread_pools.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

namespace rondo::platform {
namespace {

struct PoolFunction {
  const char* symbol;
  std::string_view assignment;
  bool takes_64_bits = false;
};

// The OpenBLAS in NumPy's and SciPy's wheels has a prefix, a suffix, or both.
constexpr PoolFunction kPoolFunctions[] = {
    {"openblas_set_num_threads", kThreadDefaults[1]},
    {"openblas_set_num_threads64_", kThreadDefaults[1]},
    {"scipy_openblas_set_num_threads", kThreadDefaults[1]},
    {"scipy_openblas_set_num_threads64_", kThreadDefaults[1]},
    {"MKL_Set_Num_Threads", kThreadDefaults[2]},
    {"bli_thread_set_num_threads", kThreadDefaults[3], sizeof(void*) == sizeof(int64_t)},
    {"omp_set_num_threads", kThreadDefaults[0]}};

}  // namespace

bool is_set(std::string_view assignment) {
  const std::string_view name = assignment.substr(0, assignment.find('=') + 1);
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (std::string_view(*entry).starts_with(name)) return true;
  }
  return false;
}

// Each library is asked by itself, since Python and plugins load theirs out of the global scope.
bool ThreadPools::find() {
  found_.truncate(0);
  // Opening a library from inside the listing could deadlock with another thread's dlopen.
  Vector<char> names(allocator_);
  const auto note = [](dl_phdr_info* library, size_t /*size*/, void* list) {
    const std::span name(library->dlpi_name, std::strlen(library->dlpi_name) + 1);
    return static_cast<Vector<char>*>(list)->append(name) ? 0 : 1;
  };
  if (dl_iterate_phdr(note, &names) != 0) return false;
  for (const char* name = names.begin(); name != names.end(); name += std::strlen(name) + 1) {
    if (!search(name[0] != '\0' ? name : nullptr)) return false;
  }
  return true;
}

bool ThreadPools::search(const char* library) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return true;
  bool has_memory = true;
  for (const PoolFunction& pool : kPoolFunctions) {
    void* function = is_set(pool.assignment) ? nullptr : dlsym(handle, pool.symbol);
    const auto is_same = [&](const Setter& setter) { return setter.function == function; };
    if (function != nullptr && std::none_of(found_.begin(), found_.end(), is_same))
      has_memory &= found_.push({function, pool.takes_64_bits});
  }
  dlclose(handle);
  return has_memory;
}

void ThreadPools::limit() const {
  for (const Setter& setter : found_) {
    if (setter.takes_64_bits) {
      reinterpret_cast<void (*)(int64_t)>(setter.function)(1);
    } else {
      reinterpret_cast<void (*)(int)>(setter.function)(1);
    }
  }
}

}  // namespace rondo::platform
