# librondo_mpi links MPI and no runtime: either platform's library loads it for its first pod.
set(RONDO_MPI AUTO CACHE STRING "Build librondo_mpi, for pods: ON, OFF, or AUTO to do so if MPI is found")
if(NOT RONDO_MPI)
  return()
endif()
if(NOT RONDO_MPI STREQUAL AUTO)
  set(needed REQUIRED)
endif()
find_package(MPI ${needed} COMPONENTS C)
if(NOT MPI_C_FOUND)
  return()
endif()

add_library(rondo_mpi SHARED mpi_fabric.cpp open.cpp)
target_link_libraries(rondo_mpi PRIVATE rondo_internal MPI::MPI_C)
target_compile_definitions(rondo_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_options(rondo_mpi PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/platform/exports.map)
set_target_properties(rondo_mpi PROPERTIES
  VERSION 1.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH} SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/platform INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS rondo_mpi LIBRARY NAMELINK_SKIP)

# A test's ranks may outnumber the processors, and may be root's.
set(RONDO_MPI_TEST_SETTINGS OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader CACHE INTERNAL "The environment of tests under mpirun")

# Sets `out` to a test's environment. Launchers that share a folder race to make and remove it.
function(rondo_mpi_test_settings name out)
  set(folder ${PROJECT_BINARY_DIR}/mpi/${name})
  file(MAKE_DIRECTORY ${folder})
  set(${out} ${RONDO_MPI_TEST_SETTINGS} OMPI_MCA_orte_tmpdir_base=${folder} PARENT_SCOPE)
endfunction()

# Adds a CTest test of `ranks` ranks.
function(rondo_add_mpi_test name ranks)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${ARGN})
  rondo_mpi_test_settings(${name} settings)
  # MPI itself leaks, and takes locks that ThreadSanitizer cannot see.
  if(RONDO_SANITIZER)
    list(APPEND settings LSAN_OPTIONS=detect_leaks=0
         TSAN_OPTIONS=halt_on_error=1:ignore_noninstrumented_modules=1:detect_deadlocks=0)
  endif()
  set_tests_properties(${name} PROPERTIES TIMEOUT 240 ENVIRONMENT "${settings}")
endfunction()
