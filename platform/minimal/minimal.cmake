# librondo_minimal.a compiles the core again, for size and with none of the optional parts.
rondo_core_sources(minimal_sources TRUE)
file(GLOB mesh_sources ${PROJECT_SOURCE_DIR}/src/mesh/*.cpp)
foreach(file layout mesh placement)
  list(APPEND mesh_sources ${PROJECT_SOURCE_DIR}/src/api/${file}.cpp)
endforeach()
list(REMOVE_ITEM minimal_sources ${mesh_sources})
add_library(rondo_minimal STATIC ${minimal_sources}
  onboard/chip.cpp onboard/cores.cpp onboard/float_mode.cpp
  onboard/placement.cpp onboard/run_gate.cpp onboard/unmodelled.cpp
  linux/affinity.cpp linux/process.cpp linux/signals.cpp linux/spawn.cpp linux/topology.cpp
  minimal/callbacks.cpp minimal/identity.cpp minimal/no_meshes.cpp minimal/openmp.cpp)
target_link_libraries(rondo_minimal PRIVATE $<BUILD_INTERFACE:rondo_internal>)
rondo_make_small(rondo_minimal)
rondo_define_parts(rondo_minimal)
if(CMAKE_CXX_LIBRARY_ARCHITECTURE MATCHES "^aarch64") # Each of these makes the code smaller there.
  target_compile_options(rondo_minimal PRIVATE -mno-outline-atomics
    "$<$<CXX_COMPILER_ID:GNU>:-fno-shrink-wrap;-fno-schedule-insns2;-fno-tree-pre;-fno-tree-loop-im>")
elseif(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
  target_compile_options(rondo_minimal PRIVATE -Oz)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/whole_program.cmake)
rondo_compile_as_whole_program(rondo_minimal)
set_target_properties(rondo_minimal PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # The linter wants files.
set_target_properties(rondo_minimal PROPERTIES LINKER_LANGUAGE C)
target_link_libraries(rondo_minimal INTERFACE Threads::Threads m)
rondo_publish(minimal minimal)
rondo_install_pc(minimal "-pthread -lm" "")
