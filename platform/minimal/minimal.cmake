# librondo_minimal.a compiles the core again, for size and with none of the optional parts.
rondo_core_sources(minimal_sources TRUE)
file(GLOB mesh_sources ${PROJECT_SOURCE_DIR}/src/mesh/*.cpp)
foreach(file layout mesh placement)
  list(APPEND mesh_sources ${PROJECT_SOURCE_DIR}/src/api/${file}.cpp)
endforeach()
list(REMOVE_ITEM minimal_sources ${mesh_sources})
rondo_add_objects(minimal_core ${minimal_sources}
  onboard/caller.cpp onboard/chip.cpp onboard/cores.cpp onboard/float_mode.cpp
  onboard/placement.cpp onboard/run_gate.cpp onboard/unmodelled.cpp
  linux/affinity.cpp linux/process.cpp linux/spawn.cpp linux/topology.cpp)
rondo_add_objects(minimal_port
  minimal/callbacks.cpp minimal/identity.cpp minimal/no_meshes.cpp minimal/openmp.cpp)
set_target_properties(rondo_minimal_core PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # Linted already.
foreach(objects core port)
  rondo_make_small(rondo_minimal_${objects})
  rondo_define_parts(rondo_minimal_${objects})
endforeach()

add_library(rondo_minimal STATIC
  $<TARGET_OBJECTS:rondo_minimal_core> $<TARGET_OBJECTS:rondo_minimal_port>)
set_target_properties(rondo_minimal PROPERTIES LINKER_LANGUAGE C)
target_link_libraries(rondo_minimal INTERFACE Threads::Threads m)
rondo_publish(minimal minimal)
rondo_install_pc(minimal "-pthread -lm" "")
