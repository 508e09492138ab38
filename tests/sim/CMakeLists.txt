# What only the simulator does. The conformance suite covers what it shares with other platforms.
set(sim_sources check.cpp model.cpp recursion.cpp seeds.cpp shortcuts.cpp)
add_executable(rondo_sim_tests ${sim_sources})
target_link_libraries(rondo_sim_tests PRIVATE rondo_harness rondo_catch rondo::sim)
target_precompile_headers(rondo_sim_tests PRIVATE sim_chip.h)
rondo_add_cases(sim rondo_sim_tests "" ${sim_sources})

# These see the library's internals.
set(sim_unit_sources streams.cpp)
add_executable(rondo_sim_unit ${sim_unit_sources})
target_link_libraries(rondo_sim_unit PRIVATE rondo_internal rondo::sim_static rondo_catch)
rondo_add_cases(sim rondo_sim_unit "" ${sim_unit_sources})

# The examples as they were built, with the simulator loaded in front of their own library.
function(rondo_check_example name)
  if(NOT TARGET example_${name})
    return()
  endif()
  add_test(NAME sim.checked.${name} COMMAND example_${name} ${ARGN})
  set(environment LD_PRELOAD=$<TARGET_FILE:rondo::sim> OPENBLAS_NUM_THREADS=1
                  "RONDO_SIM_OPTIONS={\"check\": true, \"seed\": 5}")
  set_tests_properties(sim.checked.${name} PROPERTIES
    TIMEOUT 240 LABELS unsanitized ENVIRONMENT "${environment}")
endfunction()

rondo_check_example(cholesky 150 32)
rondo_check_example(cholesky_blas 150 32)
rondo_check_example(heat 50 16 7)
rondo_check_example(paged_attention 3 100)
rondo_check_example(ring_sizing)
rondo_check_example(vector_add)

rondo_add_plugin(racy_plugin racy_plugin.c)
find_program(RONDO_NUMPY_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME sim.program COMMAND ${RONDO_NUMPY_PYTHON} -B -m unittest test_seeds
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set(environment PYTHONPATH=../cli RONDO_PROGRAM=$<TARGET_FILE:rondo_sim_program>
    RONDO_ONBOARD_PROGRAM=$<TARGET_FILE:rondo_onboard_program>
    RONDO_TEST_PLUGIN=$<TARGET_FILE:racy_plugin> OPENBLAS_NUM_THREADS=1)
set_tests_properties(sim.program PROPERTIES TIMEOUT 240 ENVIRONMENT "${environment}")

# Built so that they keep compiling. CTest never runs them: see figures/run.
if(TARGET cholesky_parts)
  add_executable(sim_probe figures/probe.c)
  target_link_libraries(sim_probe PRIVATE cholesky_parts)
  add_executable(sim_strips figures/strips.c)
  target_link_libraries(sim_strips PRIVATE cholesky_parts)
endif()
