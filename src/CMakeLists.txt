# Settings of everything that goes into a Rondo library.
add_library(rondo_internal INTERFACE)
target_include_directories(rondo_internal INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/platform)
target_compile_options(rondo_internal INTERFACE
  -fPIC -fno-semantic-interposition -ffunction-sections -fdata-sections -Wshadow
  $<$<COMPILE_LANGUAGE:CXX>:-fvisibility-inlines-hidden>)
target_compile_definitions(rondo_internal INTERFACE RONDO_VERSION_TEXT="${PROJECT_VERSION}")

find_path(RONDO_CJSON_INCLUDE_DIR cjson/cJSON.h REQUIRED)
find_library(RONDO_CJSON_LIBRARY cjson REQUIRED)
target_include_directories(rondo_internal SYSTEM INTERFACE ${RONDO_CJSON_INCLUDE_DIR})

# The core is compiled once; each platform's library links the same objects.
set(core_folders base tensor mesh config trace ring scheduler orchestrator callable worker api)
list(TRANSFORM core_folders APPEND /*.cpp OUTPUT_VARIABLE core_patterns)
file(GLOB core_sources CONFIGURE_DEPENDS ${core_patterns})
add_library(rondo_core OBJECT ${core_sources})
target_link_libraries(rondo_core PRIVATE rondo_internal)

find_path(RONDO_FFI_INCLUDE_DIR ffi.h REQUIRED)
target_include_directories(rondo_internal SYSTEM INTERFACE ${RONDO_FFI_INCLUDE_DIR})
# By name, so that a `-static` link takes the archive; the folder is for a libffi in another prefix.
find_library(RONDO_FFI_LIBRARY ffi REQUIRED)
cmake_path(GET RONDO_FFI_LIBRARY PARENT_PATH ffi_folder)
set(RONDO_FFI_FOLDER ${ffi_folder} PARENT_SCOPE)

add_subdirectory(cli)
