# The C++ binding. Its plugin and its example are C++11, as the header promises.
rondo_add_plugin(cpp_plugin plugin.cpp)
set_target_properties(cpp_plugin PROPERTIES CXX_STANDARD 11)
target_compile_options(cpp_plugin PRIVATE -O0 -pedantic -Wconversion -Wold-style-cast -Wshadow)
add_test(NAME cpp.plugin_symbols
         COMMAND ${PROJECT_SOURCE_DIR}/tests/plugins/symbols.sh $<TARGET_FILE:cpp_plugin>)

file(GLOB cases CONFIGURE_DEPENDS test_*.cpp)
add_library(cpp_cases OBJECT ${cases})
target_link_libraries(cpp_cases PUBLIC rondo_catch)
target_compile_definitions(cpp_cases PRIVATE
  RONDO_TEST_PLUGIN="$<TARGET_FILE:cpp_plugin>" RONDO_TEST_CHILD="$<TARGET_FILE:child_plugin_1>")
if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS) # The linter wants files one by one.
  set_target_properties(cpp_cases PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()

# The static library has a rondo::Worker of its own, which must not be taken for the binding's.
add_executable(cpp_onboard)
target_link_libraries(cpp_onboard PRIVATE cpp_cases rondo::onboard_static)
add_test(NAME cpp.onboard COMMAND cpp_onboard "~[sim]~[pod]")
set_tests_properties(cpp.onboard PROPERTIES
  ENVIRONMENT RONDO_LIBRARY_DIR=$<TARGET_FILE_DIR:rondo_onboard>)

add_executable(cpp_sim)
target_link_libraries(cpp_sim PRIVATE cpp_cases rondo::sim)
add_test(NAME cpp.sim COMMAND cpp_sim "~[onboard]~[pod]")

add_dependencies(cpp_onboard cpp_plugin child_plugin_1 rondo_onboard)
add_dependencies(cpp_sim cpp_plugin child_plugin_1)
set_tests_properties(cpp.plugin_symbols cpp.onboard cpp.sim PROPERTIES TIMEOUT 120)

if(TARGET rondo_mpi)
  add_dependencies(cpp_sim rondo_mpi)
  rondo_add_mpi_test(cpp.pod 2 $<TARGET_FILE:cpp_sim> [pod])
  set_tests_properties(cpp.pod PROPERTIES LABELS unsanitized)
endif()
