# librondo_bare.a. doxygen/bare.md describes these settings.
set(RONDO_MAX_TENSORS 8 CACHE STRING "Tensors in one rondo_args, up to 256")
set(RONDO_MAX_SCALARS 8 CACHE STRING "Scalars in one rondo_args, up to 256")
set(RONDO_MAX_SCOPE_DEPTH 8 CACHE STRING "Scopes open at once, up to 64")
set(RONDO_MAX_COMPLETIONS 32 CACHE STRING "Deferrals open at once, up to 4096")
set(known_features meshes nesting polling reductions release replay)
set(RONDO_BARE_FEATURES "" CACHE STRING "Any of: ${known_features}")

foreach(feature IN LISTS RONDO_BARE_FEATURES)
  if(NOT feature IN_LIST known_features)
    message(FATAL_ERROR "RONDO_BARE_FEATURES has '${feature}', and takes any of: ${known_features}")
  endif()
endforeach()
list(JOIN RONDO_BARE_FEATURES + features)

set(limits TENSORS SCALARS SCOPE_DEPTH COMPLETIONS)
set(highest_values 256 256 64 4096)
set(definitions "")
foreach(limit highest IN ZIP_LISTS limits highest_values)
  set(value "${RONDO_MAX_${limit}}")
  if(NOT value MATCHES "^[1-9][0-9]*$" OR value GREATER highest)
    message(FATAL_ERROR "RONDO_MAX_${limit} is '${value}', and must be from 1 to ${highest}")
  endif()
  list(APPEND definitions RONDO_MAX_${limit}=${value})
endforeach()

rondo_core_sources(core TRUE)
# The table of functions is for plugins, which bare metal cannot load.
list(FILTER core EXCLUDE REGEX "/api/(api_table|plugin_host)[.]cpp$")
if(NOT "meshes" IN_LIST RONDO_BARE_FEATURES)
  list(FILTER core EXCLUDE REGEX "/src/(mesh/[a-z_]+|api/(layout|layout_json|mesh|placement))[.]cpp$")
endif()

add_library(rondo_bare STATIC arena.cpp board.cpp chip.cpp cores.cpp
  ../minimal/callbacks.cpp ../onboard/unmodelled.cpp ${core})
target_link_libraries(rondo_bare PRIVATE $<BUILD_INTERFACE:rondo_internal>)
target_include_directories(rondo_bare PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
rondo_define_parts(rondo_bare)
rondo_make_small(rondo_bare)
include(../minimal/whole_program.cmake)
rondo_compile_as_whole_program(rondo_bare)
target_compile_definitions(rondo_bare PUBLIC ${definitions}
  PRIVATE RONDO_OWN_PORT RONDO_BARE_FEATURES="${features}")
rondo_publish(bare bare)
install(DIRECTORY include/rondo TYPE INCLUDE)

# The toolchain files of the example's boards set this.
if(RONDO_BOARD AND PROJECT_IS_TOP_LEVEL)
  add_subdirectory(${PROJECT_SOURCE_DIR}/examples/firmware ${PROJECT_BINARY_DIR}/firmware)
  if(BUILD_TESTING)
    add_subdirectory(${PROJECT_SOURCE_DIR}/tests/bare ${PROJECT_BINARY_DIR}/tests)
  endif()
endif()
