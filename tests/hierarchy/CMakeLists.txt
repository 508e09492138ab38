# Hosts and pods. The cases tagged [pod] run at both levels, on both platforms.
foreach(build 1 2)
  rondo_add_plugin(child_plugin_${build} child_plugin.cpp)
  target_compile_definitions(child_plugin_${build} PRIVATE RONDO_TEST_BUILD=${build})
  target_include_directories(child_plugin_${build} PRIVATE ..)
  target_compile_options(child_plugin_${build} PRIVATE -O1 -Wno-missing-field-initializers)
endforeach()
set_target_properties(child_plugin_2 PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # Linted already.
set(plugins $<TARGET_FILE:child_plugin_1> $<TARGET_FILE:child_plugin_2>)

set(sources access.cpp children.cpp collectives.cpp forks.cpp overlapping.cpp processes.cpp
            scale.cpp staging.cpp stuck.cpp)
add_library(rondo_hierarchy OBJECT ${sources})
target_link_libraries(rondo_hierarchy PUBLIC rondo_catch)
target_compile_definitions(rondo_hierarchy PUBLIC
  RONDO_TEST_CHILD="$<TARGET_FILE:child_plugin_1>"
  RONDO_TEST_OTHER_CHILD="$<TARGET_FILE:child_plugin_2>")
target_precompile_headers(rondo_hierarchy PRIVATE ../support/harness.h)

foreach(platform onboard sim)
  add_executable(rondo_hierarchy_${platform})
  target_link_libraries(rondo_hierarchy_${platform} PRIVATE
    rondo_hierarchy rondo_harness rondo::${platform})
  add_dependencies(rondo_hierarchy_${platform} child_plugin_1 child_plugin_2)
  rondo_add_cases(host.${platform} rondo_hierarchy_${platform} "" ${sources})
  # ThreadSanitizer would hold each of many children for a second as it exits.
  set_property(TEST host.${platform}.processes PROPERTY
    ENVIRONMENT_MODIFICATION TSAN_OPTIONS=string_append::atexit_sleep_ms=0)
endforeach()

target_sources(rondo_hierarchy_sim PRIVATE devices.cpp)
rondo_add_cases(host.sim rondo_hierarchy_sim "" devices.cpp)

if(NOT TARGET rondo_mpi)
  message(STATUS "There is no MPI, so pods are not tested")
  return()
endif()

foreach(platform onboard sim)
  add_executable(serve_rank_${platform} serve_rank.c)
  target_link_libraries(serve_rank_${platform} PRIVATE rondo::${platform})
  rondo_add_mpi_test(pod.${platform} 1 $<TARGET_FILE:rondo_hierarchy_${platform}> [pod]
                     : ${MPIEXEC_NUMPROC_FLAG} 4 $<TARGET_FILE:serve_rank_${platform}>)
  set_property(TEST pod.${platform} APPEND PROPERTY ENVIRONMENT RONDO_TEST_POD=1)
endforeach()

rondo_add_mpi_test(pod.devices 1 $<TARGET_FILE:rondo_hierarchy_sim> --filenames-as-tags "[#devices]")
set_property(TEST pod.devices APPEND PROPERTY ENVIRONMENT RONDO_TEST_POD=1)

find_package(MPI REQUIRED COMPONENTS C)
add_executable(pod_job pod_job.c)
target_include_directories(pod_job PRIVATE ..)
target_link_libraries(pod_job PRIVATE rondo::onboard MPI::MPI_C)
foreach(case ordinary huge killed leaving silent single stopped stuck)
  rondo_add_mpi_test(pod.${case} 3 $<TARGET_FILE:pod_job> ${case} ${plugins})
endforeach()
rondo_add_mpi_test(pod.foreign_launcher 1 env -u OMPI_COMM_WORLD_SIZE PMI_SIZE=4
                   $<TARGET_FILE:pod_job> foreign ${plugins})
set_tests_properties(pod.huge PROPERTIES LABELS unsanitized)
set_tests_properties(pod.killed PROPERTIES PASS_REGULAR_EXPRESSION "rank 1 .*signal 9")
set_tests_properties(pod.leaving PROPERTIES PASS_REGULAR_EXPRESSION "rondo: rank 1 is lost")
