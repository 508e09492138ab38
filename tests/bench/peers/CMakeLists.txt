# One driver for each runtime, so that none has threads while another is timed.
rondo_add_compared(serial serial.cpp)
rondo_add_compared(rondo rondo.cpp rondo::onboard)

if(OpenMP_CXX_FOUND)
  rondo_add_compared(libgomp openmp.cpp OpenMP::OpenMP_CXX)
  rondo_add_compared_by_clang(libomp openmp.cpp)
endif()

if(TBB_FOUND)
  rondo_add_compared(tbb tbb.cpp TBB::tbb)
endif()

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_search_module(STARPU QUIET IMPORTED_TARGET starpu-1.4 starpu-1.3)
endif()
if(STARPU_FOUND)
  rondo_add_compared(starpu starpu.cpp PkgConfig::STARPU)
endif()

find_path(RONDO_TASKFLOW_INCLUDE_DIR taskflow/taskflow.hpp
  HINTS ${PROJECT_BINARY_DIR}/taskflow/include)
if(RONDO_TASKFLOW_INCLUDE_DIR)
  rondo_add_compared(taskflow taskflow.cpp)
  target_include_directories(bench_taskflow SYSTEM PRIVATE ${RONDO_TASKFLOW_INCLUDE_DIR})
endif()
