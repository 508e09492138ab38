set(RONDO_EXAMPLES "" CACHE STRING "The examples to build, by folder name; empty means all")

# Builds the target example_<name> as the program <name>, and tests it with TEST_ARGS.
function(rondo_add_example name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PLATFORM" "SOURCES;LIBRARIES;TEST_ARGS")
  if(NOT arg_PLATFORM)
    set(arg_PLATFORM onboard)
  endif()
  add_executable(example_${name} ${arg_SOURCES})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name} C_STANDARD 99)
  target_include_directories(example_${name} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_link_libraries(example_${name} PRIVATE rondo::${arg_PLATFORM} m ${arg_LIBRARIES})
  if(BUILD_TESTING)
    add_test(NAME example.${name} COMMAND example_${name} ${arg_TEST_ARGS})
    set_tests_properties(example.${name} PROPERTIES LABELS examples TIMEOUT 120)
  endif()
endfunction()

# Tests that the example answers the remaining arguments with a message that matches `pattern`.
function(rondo_test_example_refuses name case pattern)
  if(BUILD_TESTING)
    add_test(NAME example.${name}.${case} COMMAND example_${name} ${ARGN})
    set_tests_properties(example.${name}.${case} PROPERTIES
      LABELS examples TIMEOUT 120 PASS_REGULAR_EXPRESSION "${pattern}")
  endif()
endfunction()

# Tests an example whose `run` needs only the shared library. No sanitizer is loaded into it.
function(rondo_test_script_example name)
  if(BUILD_TESTING AND NOT RONDO_SANITIZER)
    add_test(NAME example.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run)
    set_tests_properties(example.${name} PROPERTIES
      LABELS examples TIMEOUT 240 ENVIRONMENT RONDO_LIBRARY=$<TARGET_FILE:rondo::onboard>)
  endif()
endfunction()

file(GLOB lists RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  if(NOT RONDO_EXAMPLES OR folder IN_LIST RONDO_EXAMPLES)
    add_subdirectory(${folder})
  endif()
endforeach()

if(BUILD_TESTING)
  add_test(NAME example.unknown_name COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run choleski)
  set_tests_properties(example.unknown_name PROPERTIES
    LABELS examples PASS_REGULAR_EXPRESSION "no example 'choleski'.*cholesky.*vector_add")
endif()
