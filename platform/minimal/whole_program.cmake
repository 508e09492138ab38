include_guard()

# Compiles the sources of `target` as one unit, of which only the C functions can be seen. That
# makes the code a tenth smaller. Names in unnamed namespaces must differ across all of its folders.
function(rondo_compile_as_whole_program target)
  get_target_property(sources ${target} SOURCES)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE BATCH
    UNITY_BUILD_BATCH_SIZE 0 SOURCES "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.cpp;${sources}")
  # It also finds paths that a refusal has cut off, and warns of the null pointers on them.
  target_compile_options(${target} PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-fwhole-program;-Wno-nonnull>")
endfunction()
