# librondo_minimal.a compiles the core again, for size: at -O3 it is nearly twice as large.
set(minimal_sources ${RONDO_SELF_CONTAINED_SOURCES}
  onboard/affinity.cpp onboard/caller.cpp onboard/chip.cpp onboard/cores.cpp onboard/float_mode.cpp
  onboard/placement.cpp onboard/process.cpp onboard/run_gate.cpp onboard/spawn.cpp
  onboard/topology.cpp onboard/unmodelled.cpp)
set(minimal_only_sources ${RONDO_STAND_IN_SOURCES}
  minimal/callbacks.cpp minimal/identity.cpp minimal/openmp.cpp)

rondo_add_part(minimal_core ${minimal_sources})
rondo_add_part(minimal_port ${minimal_only_sources})
set_target_properties(rondo_minimal_core PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # Linted already.
foreach(part core port)
  # Without unwind tables, an exception from users' code ends the program at once.
  target_compile_options(rondo_minimal_${part} PRIVATE -Os -U_GLIBCXX_ASSERTIONS -Wno-psabi
    -fno-exceptions -fno-rtti -fno-unwind-tables -fno-asynchronous-unwind-tables
    -fomit-frame-pointer)
  target_compile_definitions(rondo_minimal_${part} PRIVATE RONDO_MINIMAL_LIBRARY)
endforeach()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU) # -Os leaves these on, though they make this code larger.
  target_compile_options(rondo_minimal_core PRIVATE
    -fno-tree-sra -fno-partial-inlining -fno-move-loop-invariants)
endif()

add_library(rondo_minimal STATIC
  $<TARGET_OBJECTS:rondo_minimal_core> $<TARGET_OBJECTS:rondo_minimal_port>)
set_target_properties(rondo_minimal PROPERTIES LINKER_LANGUAGE C)
target_link_libraries(rondo_minimal INTERFACE Threads::Threads m)
rondo_publish(minimal minimal)
rondo_install_pc(minimal "-pthread -lm" "")
