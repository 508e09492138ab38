# Plain C, so that a cross build needs no test framework. CTest runs the programs through
# CMAKE_CROSSCOMPILING_EMULATOR, if there is one.
function(rondo_add_c_test name platform)
  set(target rondo_${platform}_${name})
  add_executable(${target} ${ARGN})
  set_target_properties(${target} PROPERTIES C_STANDARD 11)
  target_link_libraries(${target} PRIVATE rondo::${platform})
  if(platform STREQUAL minimal)
    target_link_options(${target} PRIVATE -static)
  endif()
  add_test(NAME ${platform}.${name} COMMAND ${target})
  set_tests_properties(${platform}.${name} PROPERTIES TIMEOUT 120)
endfunction()

if(TARGET rondo::onboard)
  rondo_add_c_test(sizing onboard sizing.c)
  rondo_add_c_test(default_sizes onboard default_sizes.c)
endif()
if(NOT TARGET rondo::minimal)
  return()
endif()

if(NOT RONDO_UNITY) # For the linter, which does not use the boards' compiler.
  file(GLOB bare_sources ${PROJECT_SOURCE_DIR}/platform/bare/*.cpp)
  add_library(rondo_bare_lint OBJECT EXCLUDE_FROM_ALL ${bare_sources})
  target_link_libraries(rondo_bare_lint PRIVATE rondo_internal)
  target_include_directories(rondo_bare_lint PRIVATE ${PROJECT_SOURCE_DIR}/platform/bare/include)
endif()

rondo_add_c_test(sizing minimal sizing.c)
rondo_add_c_test(default_sizes minimal default_sizes.c)
rondo_add_c_test(bad_default_sizes minimal bad_default_sizes.c)
rondo_add_c_test(conformance minimal conformance.c layout.c)
rondo_add_c_test(float_mode minimal float_mode.c)
rondo_add_c_test(left_out minimal left_out.c)
rondo_add_c_test(no_malloc minimal no_malloc.c)
foreach(function malloc calloc realloc posix_memalign aligned_alloc)
  target_link_options(rondo_minimal_no_malloc PRIVATE LINKER:--wrap=${function})
endforeach()

add_test(NAME minimal.code_size COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/code_size.sh
         ${CMAKE_C_COMPILER} $<TARGET_FILE:rondo::minimal>)
