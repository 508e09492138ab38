include_guard()

# Compiles the sources of `target` as one unit, of which only the C functions can be seen. That
# makes the code a tenth smaller. Names in unnamed namespaces must differ across all of its folders.
function(rondo_compile_as_whole_program target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # GCC then also follows paths that a refusal has cut off, and warns of null pointers on them.
    target_compile_options(${target} PRIVATE -fwhole-program -Wno-nonnull
      "-DRONDO_API=__attribute__((externally_visible))")
  endif()
endfunction()
