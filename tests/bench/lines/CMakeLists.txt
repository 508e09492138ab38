# The parts of the runtime that cores share are compiled again, so that they report every memory
# access. The static library supplies the rest.
get_target_property(port_sources rondo_threads SOURCES)
list(TRANSFORM port_sources PREPEND ${PROJECT_SOURCE_DIR}/platform/)
get_target_property(core_sources rondo_core SOURCES)
list(FILTER core_sources INCLUDE REGEX "/src/(scheduler|orchestrator|nested|replay)/[^/]*$")
add_library(bench_reporting_parts OBJECT EXCLUDE_FROM_ALL ${core_sources} ${port_sources})
target_link_libraries(bench_reporting_parts PRIVATE rondo_internal)
target_compile_options(bench_reporting_parts PRIVATE
  -O1 -fsanitize=thread -Wno-tsan --param=tsan-instrument-func-entry-exit=0)
set_target_properties(bench_reporting_parts PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
rondo_compile_by_folder(bench_reporting_parts)

add_executable(rondo_bench_lines EXCLUDE_FROM_ALL main.cpp hooks.cpp machine.cpp ../measure.cpp)
target_include_directories(rondo_bench_lines PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(rondo_bench_lines PRIVATE bench_reporting_parts rondo::onboard_static)
set_target_properties(rondo_bench_lines PROPERTIES RUNTIME_OUTPUT_DIRECTORY ..)
foreach(function pthread_create pthread_join sched_getaffinity clock_gettime syscall)
  target_link_options(rondo_bench_lines PRIVATE LINKER:--wrap=${function})
endforeach()
