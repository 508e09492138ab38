# The Go binding, against this tree's libraries. See run.
add_library(go_native_kernel MODULE native_kernel.c)
target_link_libraries(go_native_kernel PRIVATE rondo::plugin)

add_test(NAME go.binding COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR})
set(environment RONDO_TEST_PLUGIN=$<TARGET_FILE:sample>
                RONDO_TEST_NATIVE=$<TARGET_FILE:go_native_kernel>
                RONDO_TEST_CHILD=$<TARGET_FILE:child_plugin_1>)
if(TARGET rondo_mpi)
  rondo_mpi_test_settings(go.binding mpi_settings)
  list(APPEND environment RONDO_TEST_MPIEXEC=${MPIEXEC_EXECUTABLE} ${mpi_settings})
endif()
set_tests_properties(go.binding PROPERTIES
  ENVIRONMENT "${environment}" LABELS unsanitized SKIP_RETURN_CODE 77 TIMEOUT 600)
