# The Rust binding, against the static libraries of this tree. Both platforms share one Cargo folder.
foreach(platform onboard sim)
  add_test(NAME rust.${platform}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${platform})
  set(environment
    CARGO_TARGET_DIR=${CMAKE_CURRENT_BINARY_DIR}/target
    RONDO_LIB_DIR=$<TARGET_FILE_DIR:rondo_${platform}_static>
    RONDO_LIBRARY_DIR=$<TARGET_FILE_DIR:rondo_${platform}>
    RONDO_SAMPLE_PLUGIN=$<TARGET_FILE:sample>)
  set_tests_properties(rust.${platform} PROPERTIES
    ENVIRONMENT "${environment}" LABELS unsanitized RESOURCE_LOCK cargo SKIP_RETURN_CODE 77
    TIMEOUT 600)
endforeach()
