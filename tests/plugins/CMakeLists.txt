# The plugins that conformance/plugins.cpp loads, and the hosts that need a process of their own.
set(sample_sources sample.c sample_kernels.c)
rondo_add_plugin(sample ${sample_sources})
rondo_add_plugin(sample_without_id ${sample_sources})
target_link_options(sample_without_id PRIVATE LINKER:--build-id=none)
rondo_add_plugin(sample_cpp sample_cpp.cpp sample_kernels.c)
set_target_properties(sample PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
set_target_properties(sample_cpp PROPERTIES CXX_STANDARD 11)
target_compile_options(sample PRIVATE -pedantic)
target_compile_options(sample_cpp PRIVATE -pedantic)

rondo_add_plugin(handwritten handwritten.c)
rondo_add_plugin(no_entry handwritten.c)
target_compile_definitions(no_entry PRIVATE rondo_plugin_v1=something_else)
rondo_add_plugin(newer_abi handwritten.c)
target_compile_definitions(newer_abi PRIVATE rondo_plugin_v1=rondo_plugin_v2)
rondo_add_plugin(newer_release newer_release.c)

add_dependencies(rondo_conformance sample sample_without_id sample_cpp handwritten no_entry
                 newer_abi newer_release)
target_compile_definitions(rondo_conformance PRIVATE
  RONDO_TEST_PLUGINS="$<TARGET_FILE_DIR:sample>" RONDO_PLUGIN_SUFFIX="${CMAKE_SHARED_MODULE_SUFFIX}")

add_executable(static_host static_host.c ${sample_sources})
target_link_libraries(static_host PRIVATE rondo::onboard_static)
add_test(NAME plugins.static_host COMMAND static_host $<TARGET_FILE:sample>)
if(WIN32)
  return()
endif()

rondo_add_plugin(unresolved handwritten.c sample_kernels.c)
target_compile_definitions(unresolved PRIVATE rondo_kernel_fail=rondo_not_a_function)
set_target_properties(unresolved PROPERTIES C_VISIBILITY_PRESET default)
add_dependencies(rondo_conformance unresolved)

# Two builds each of a plugin that cannot be unloaded. The second pair has the compiler's defaults.
foreach(build 1 2)
  rondo_add_plugin(resident_${build} resident.cpp)
  add_library(unique_${build} MODULE resident.cpp)
  target_link_libraries(unique_${build} PRIVATE rondo::plugin)
  set_target_properties(resident_${build} unique_${build} PROPERTIES
    PREFIX "" COMPILE_DEFINITIONS BUILD=${build})
  add_dependencies(rondo_conformance resident_${build} unique_${build})
endforeach()

foreach(plugin sample sample_cpp)
  add_test(NAME plugins.symbols_${plugin}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/symbols.sh $<TARGET_FILE:${plugin}>)
endforeach()
add_test(NAME plugins.api_table COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/api_table.sh
         $<TARGET_FILE:rondo::onboard> ${PROJECT_SOURCE_DIR}/include/rondo/api.h)

# These see the headers, and link no runtime.
foreach(host dlopen_rounds two_runtimes)
  add_executable(${host} ${host}.c)
  target_link_libraries(${host} PRIVATE rondo::plugin ${CMAKE_DL_LIBS})
  add_dependencies(${host} rondo_onboard sample)
endforeach()
add_test(NAME plugins.dlopen_rounds
         COMMAND dlopen_rounds $<TARGET_FILE:rondo::onboard> $<TARGET_FILE:sample>)

# To the loader, a copy is another library.
add_custom_command(OUTPUT runtime_copy.so DEPENDS rondo_onboard
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:rondo::onboard> runtime_copy.so)
add_custom_target(runtime_copy ALL DEPENDS runtime_copy.so)
add_test(NAME plugins.two_runtimes COMMAND two_runtimes $<TARGET_FILE:rondo::onboard>
         ${CMAKE_CURRENT_BINARY_DIR}/runtime_copy.so $<TARGET_FILE:sample>)
if(TARGET rondo::sim)
  add_test(NAME plugins.onboard_and_sim COMMAND two_runtimes $<TARGET_FILE:rondo::onboard>
           $<TARGET_FILE:rondo::sim> $<TARGET_FILE:sample>)
endif()

find_package(OpenMP COMPONENTS C)
if(OpenMP_C_FOUND AND NOT RONDO_SANITIZER)
  rondo_add_plugin(with_openmp with_openmp.c)
  target_link_libraries(with_openmp PRIVATE OpenMP::OpenMP_C)
  add_executable(openmp_host openmp_host.c)
  target_link_libraries(openmp_host PRIVATE rondo::onboard)
  add_dependencies(openmp_host with_openmp)
  add_test(NAME plugins.openmp COMMAND openmp_host $<TARGET_FILE:with_openmp>)
  set_tests_properties(plugins.openmp PROPERTIES ENVIRONMENT OMP_PROC_BIND=true)
endif()

get_directory_property(plugin_tests TESTS)
set_tests_properties(${plugin_tests} PROPERTIES TIMEOUT 120)
