# Built with the tests so that they keep compiling. CTest never runs them: see the script `run`.
if(TARGET decode_parts AND NOT RONDO_SANITIZER)
  add_subdirectory(decode)
endif()
if(NOT TARGET cholesky_parts OR RONDO_SANITIZER)
  return()
endif()

include(compared.cmake)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_subdirectory(lines)
endif()

add_executable(rondo_bench main.cpp measure.cpp job.cpp workloads.cpp
  cliffs.cpp columns.cpp diagnostics.cpp ffi.cpp growth.cpp inference.cpp peers.cpp replay.cpp)
target_link_libraries(rondo_bench PRIVATE cholesky_parts ffi)
target_include_directories(rondo_bench SYSTEM PRIVATE ${RONDO_FFI_INCLUDE_DIR})
rondo_compile_by_folder(rondo_bench)

# The OpenMP side is a program of its own, so that neither runtime spins while the other is timed.
if(OpenMP_C_FOUND)
  add_executable(openmp_peer openmp_peer.c)
  target_link_libraries(openmp_peer PRIVATE cholesky_parts OpenMP::OpenMP_C)
  add_dependencies(rondo_bench openmp_peer)

  # LLVM's library also implements the entry points that GCC calls.
  find_library(RONDO_LLVM_OPENMP libomp.so.5)
  if(RONDO_LLVM_OPENMP AND CMAKE_C_COMPILER_ID STREQUAL GNU)
    add_executable(openmp_peer_llvm openmp_peer.c)
    target_compile_options(openmp_peer_llvm PRIVATE ${OpenMP_C_FLAGS})
    target_link_libraries(openmp_peer_llvm PRIVATE cholesky_parts ${RONDO_LLVM_OPENMP})
    add_dependencies(rondo_bench openmp_peer_llvm)
  endif()
endif()

rondo_add_plugin(levels_plugin levels_plugin.c)
add_executable(rondo_bench_host_growth host_growth.cpp measure.cpp)
target_include_directories(rondo_bench_host_growth PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_compile_definitions(rondo_bench_host_growth PRIVATE
  LEVELS_PLUGIN="$<TARGET_FILE:levels_plugin>")
target_link_libraries(rondo_bench_host_growth PRIVATE rondo::onboard)
add_dependencies(rondo_bench_host_growth levels_plugin)

if(TARGET rondo_mpi)
  find_package(MPI REQUIRED COMPONENTS C)
  add_executable(rondo_bench_levels levels.cpp measure.cpp)
  target_include_directories(rondo_bench_levels PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_compile_definitions(rondo_bench_levels PRIVATE
    OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX LEVELS_PLUGIN="$<TARGET_FILE:levels_plugin>")
  target_link_libraries(rondo_bench_levels PRIVATE rondo::onboard MPI::MPI_C)
  add_dependencies(rondo_bench_levels levels_plugin rondo_mpi)
endif()
