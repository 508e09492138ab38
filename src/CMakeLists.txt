# Settings of everything that goes into a Rondo library.
add_library(rondo_internal INTERFACE)
target_include_directories(rondo_internal INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/platform)
target_compile_options(rondo_internal INTERFACE
  -fPIC -fno-semantic-interposition -ffunction-sections -fdata-sections -Wshadow
  $<$<COMPILE_LANGUAGE:CXX>:-fvisibility-inlines-hidden>)
target_compile_definitions(rondo_internal INTERFACE RONDO_VERSION_TEXT="${PROJECT_VERSION}")

# The core is compiled once; each platform's library links the same objects.
set(core_folders base tensor mesh config trace ring scheduler orchestrator callable worker api)
list(TRANSFORM core_folders APPEND /*.cpp OUTPUT_VARIABLE core_patterns)
file(GLOB core_sources CONFIGURE_DEPENDS ${core_patterns})
add_library(rondo_core OBJECT ${core_sources})
target_link_libraries(rondo_core PRIVATE rondo_internal)
