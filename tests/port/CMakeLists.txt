# In an ordinary build, the check of the boundary. For Windows and for static builds, which
# tests/port/run makes, the tests that need nothing but C.
if(RONDO_SHARED AND NOT WIN32)
  rondo_add_unittest(port.boundary test_boundary)
  return()
endif()

function(rondo_add_port_test name library)
  add_executable(${name}_${library} ${ARGN})
  set_target_properties(${name}_${library} PROPERTIES
    C_STANDARD 11 RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  target_include_directories(${name}_${library} PRIVATE ..)
  target_link_libraries(${name}_${library} PRIVATE rondo::${library} Threads::Threads)
  add_test(NAME port.${library}.${name} COMMAND ${name}_${library})
  set_tests_properties(port.${library}.${name} PROPERTIES TIMEOUT 120)
endfunction()

foreach(library onboard onboard_static sim sim_static minimal)
  if(NOT TARGET rondo::${library})
    continue()
  endif()
  if(NOT library MATCHES sim) # They wait for wall time, and expect real chips' defaults.
    rondo_add_port_test(conformance ${library} ../minimal/conformance.c ../minimal/layout.c)
    rondo_add_port_test(default_sizes ${library} ../minimal/default_sizes.c)
  endif()
  if(NOT library STREQUAL minimal)
    rondo_add_port_test(parts ${library} parts.c)
  endif()
endforeach()

if(NOT WIN32)
  set_property(TEST port.onboard_static.parts port.sim_static.parts PROPERTY
    ENVIRONMENT RONDO_LIBRARY_DIR=${PROJECT_BINARY_DIR}/platform)
  add_test(NAME port.program COMMAND rondo_onboard_program config)
  set_tests_properties(port.program PROPERTIES PASS_REGULAR_EXPRESSION ring_task_window)
  return()
endif()

rondo_add_plugin(port_plugin ../cli/plugin.c)
target_link_libraries(port_plugin PRIVATE Threads::Threads)
find_program(RONDO_NUMPY_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME port.windows COMMAND ${RONDO_NUMPY_PYTHON} -B -m unittest test_windows
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(port.windows PROPERTIES TIMEOUT 240 ENVIRONMENT
  "RONDO_BUILD=${PROJECT_BINARY_DIR};RONDO_TEST_PLUGIN=$<TARGET_FILE:port_plugin>")
