# libFuzzer targets: a project of its own, since they need Clang. tests/fuzz/run builds it.
# Each <name>.cpp beside a folder corpus/<name> is a target.
if(DEFINED PROJECT_NAME)
  return()
endif()
cmake_minimum_required(VERSION 3.22)
project(rondo_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(root ${CMAKE_CURRENT_SOURCE_DIR}/../..)
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link ${sanitizers})
add_link_options(-fsanitize=fuzzer ${sanitizers})
include_directories(${root}/include ${root}/src ${root}/platform)
find_library(RONDO_CJSON_LIBRARY cjson REQUIRED)

# Only the readers, so that the build stays short.
file(GLOB reader_sources CONFIGURE_DEPENDS
  ${root}/platform/libraries/json_tree.cpp
  ${root}/platform/linux/utf16.cpp
  ${root}/platform/onboard/ring_defaults.cpp
  ${root}/src/base/json*.cpp
  ${root}/src/base/status.cpp
  ${root}/src/callable/foreign_arguments.cpp
  ${root}/src/callable/foreign_layout.cpp
  ${root}/src/callable/signature*.cpp
  ${root}/src/config/config_json.cpp
  ${root}/src/config/ring_sizes.cpp
  ${root}/src/api/config_json.cpp
  ${root}/src/cli/dense_array.cpp
  ${root}/src/cli/dtype.cpp
  ${root}/src/cli/json_records.cpp
  ${root}/src/cli/npy*.cpp
  ${root}/src/cli/report_page.cpp
  ${root}/src/cli/ring_advice.cpp
  ${root}/src/cli/run_analysis.cpp
  ${root}/src/cli/run_model.cpp
  ${root}/src/cli/run_record.cpp
  ${root}/src/cli/run_verdict.cpp
  ${root}/src/cli/scene.cpp
  ${root}/src/cli/span_*.cpp
  ${root}/src/cli/text*.cpp
)
add_library(readers STATIC ${reader_sources} port.cpp)
target_link_libraries(readers PUBLIC ${RONDO_CJSON_LIBRARY})
# As in the libraries, each folder's files are compiled as one.
foreach(source ${reader_sources})
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
set_target_properties(readers PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

file(GLOB names CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/corpus corpus/*)
foreach(name ${names})
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE readers)
endforeach()
