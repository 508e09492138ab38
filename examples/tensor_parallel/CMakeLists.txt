rondo_add_plugin(feed_forward feed_forward.c)
rondo_add_example(tensor_parallel SOURCES main.c)
target_compile_definitions(example_tensor_parallel PRIVATE
  FEED_FORWARD_PLUGIN="$<TARGET_FILE:feed_forward>")
add_dependencies(example_tensor_parallel feed_forward)

if(TARGET rondo_mpi)
  add_dependencies(example_tensor_parallel rondo_mpi)
  if(BUILD_TESTING)
    rondo_add_mpi_test(example.tensor_parallel.pod 4 $<TARGET_FILE:example_tensor_parallel>)
    set_tests_properties(example.tensor_parallel.pod PROPERTIES
      LABELS examples FAIL_REGULAR_EXPRESSION "of a host")
  endif()
endif()
