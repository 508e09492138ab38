// The application's OpenMP library, if it has one. Rondo does not link it.
#pragma once

extern "C" {
[[gnu::weak]] int omp_get_num_places();
[[gnu::weak]] int omp_get_place_num_procs(int place);
[[gnu::weak]] void omp_get_place_proc_ids(int place, int* ids);
}

namespace rondo::platform {

// By default, the library that the linker found.
struct OpenMp {
  int (*place_count)() = omp_get_num_places;
  int (*place_size)(int place) = omp_get_place_num_procs;
  void (*place_ids)(int place, int* ids) = omp_get_place_proc_ids;

  [[nodiscard]] bool is_complete() const {
    return place_count != nullptr && place_size != nullptr && place_ids != nullptr;
  }
};

OpenMp find_openmp();

}  // namespace rondo::platform
