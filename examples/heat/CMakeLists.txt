rondo_add_example(heat SOURCES main.c heat.c TEST_ARGS 50 16 7)
rondo_test_example_refuses(heat bad_size "SIZE must be a whole number" 12x)

# ThreadSanitizer cannot see how the system's OpenMP library synchronises.
find_package(OpenMP COMPONENTS C)
if(OpenMP_C_FOUND AND NOT CMAKE_C_FLAGS MATCHES "sanitize=thread")
  target_link_libraries(example_heat PRIVATE OpenMP::OpenMP_C)
endif()
