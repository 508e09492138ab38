include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/rondo-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/rondo-plugin.cmake)
