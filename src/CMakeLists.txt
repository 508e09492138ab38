# Settings of everything that goes into a Rondo library.
add_library(rondo_internal INTERFACE)
target_include_directories(rondo_internal INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/platform)
target_compile_options(rondo_internal INTERFACE
  -ffunction-sections -fdata-sections -Wshadow
  $<$<COMPILE_LANGUAGE:CXX>:-fvisibility-inlines-hidden>)
if(UNIX)
  target_compile_options(rondo_internal INTERFACE -fPIC -fno-semantic-interposition)
endif()
target_compile_definitions(rondo_internal INTERFACE RONDO_VERSION_TEXT="${PROJECT_VERSION}"
  $<$<BOOL:${RONDO_SANITIZER}>:RONDO_ASSERTS>)

# rondo_core_sources(<out> <small> <part>...)
#
# Sets `out` to the core's files for a build that has those parts of platform/parts.h.
function(rondo_core_sources out small)
  set(folders base tensor mesh config ring memory scheduler orchestrator nested replay callable
              trace device hierarchical worker collective child api)
  # The files that only one part needs. All others are in every build.
  set(json base/json* config/config_json mesh/layout_json)
  set(foreign callable/foreign* callable/signature*)
  set(files trace/*)
  set(devices device/* tensor/box memory/buffer_pool memory/piece_table memory/residency*)
  set(processes hierarchical/* collective/exchange collective/rank_part
                child/*_server child/lost_writes child/order_runner)
  # Those that a small build does without; see base/build.h.
  set(large collective/* orchestrator/predict* replay/lane* replay/prefix* scheduler/modelled*
            scheduler/shared* callable/kernel_copies worker/concurrent*)

  set(left_out child/main trace/tracer_absent)
  set(stand_ins "")
  foreach(part json foreign files devices processes)
    if(NOT part IN_LIST ARGN)
      list(APPEND left_out ${${part}})
    endif()
  endforeach()
  if(small)
    list(APPEND left_out ${large})
  endif()
  if(NOT "files" IN_LIST ARGN)
    list(APPEND stand_ins trace/tracer_absent)
  endif()

  list(TRANSFORM folders APPEND /*)
  foreach(list folders left_out stand_ins)
    list(TRANSFORM ${list} PREPEND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/)
    list(TRANSFORM ${list} APPEND .cpp)
  endforeach()
  file(GLOB sources CONFIGURE_DEPENDS ${folders})
  file(GLOB left_out ${left_out})
  list(REMOVE_ITEM sources ${left_out})
  set(${out} ${sources} ${stand_ins} PARENT_SCOPE)
endfunction()
