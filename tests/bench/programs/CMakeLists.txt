# Each file is a whole program, written serially, for its peers and for Rondo: see program.h.
find_library(RONDO_LAPACKE lapacke)
find_library(RONDO_OPENBLAS openblas)
if(NOT (OpenMP_CXX_FOUND AND TBB_FOUND AND RONDO_LAPACKE AND RONDO_OPENBLAS))
  return()
endif()

set(libraries -Wl,--as-needed ${RONDO_LAPACKE} ${RONDO_OPENBLAS})
file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  rondo_add_compared(${name} ${source} ${libraries} rondo::onboard OpenMP::OpenMP_CXX TBB::tbb)
  target_compile_options(bench_${name} PRIVATE -Wno-sign-compare) # Clang's own code for a taskloop.
  rondo_add_compared_by_clang(${name}_clang ${source} ${libraries} $<TARGET_FILE:TBB::tbb>
    $<TARGET_FILE:rondo::onboard> -Wl,-rpath,$<TARGET_FILE_DIR:rondo::onboard>)
endforeach()
