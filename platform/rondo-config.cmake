include(CMakeFindDependencyMacro)
if(NOT CMAKE_SYSTEM_NAME STREQUAL Generic) # Which is a system without threads.
  find_dependency(Threads)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/rondo-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/rondo-plugin.cmake)
