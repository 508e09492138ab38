# Settings of everything that goes into a Rondo library.
add_library(rondo_internal INTERFACE)
target_include_directories(rondo_internal INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/platform)
target_compile_options(rondo_internal INTERFACE
  -fPIC -fno-semantic-interposition -ffunction-sections -fdata-sections -Wshadow
  $<$<COMPILE_LANGUAGE:CXX>:-fvisibility-inlines-hidden>)
target_compile_definitions(rondo_internal INTERFACE RONDO_VERSION_TEXT="${PROJECT_VERSION}"
  $<$<BOOL:${RONDO_SANITIZER}>:RONDO_ASSERTS>)

set(core_folders base tensor mesh config ring memory scheduler orchestrator replay callable trace
                 device hierarchical worker collective child api)
list(TRANSFORM core_folders APPEND /*.cpp OUTPUT_VARIABLE core_patterns)
file(GLOB core_sources CONFIGURE_DEPENDS ${core_patterns})
list(FILTER core_sources EXCLUDE REGEX /child/main[.]cpp$)

# The minimal library leaves out the files that need more than the C library, or serve only those
# that do. A file NAME_absent.cpp takes the place of NAME.cpp there, and answers RONDO_UNSUPPORTED.
set(stand_ins ${core_sources})
list(FILTER stand_ins INCLUDE REGEX "_absent[.]cpp$")
list(REMOVE_ITEM core_sources ${stand_ins})
list(TRANSFORM stand_ins REPLACE "_absent[.]cpp$" .cpp OUTPUT_VARIABLE replaced)
set(self_contained ${core_sources})
list(REMOVE_ITEM self_contained ${replaced})
list(FILTER self_contained EXCLUDE REGEX
  "/(base/json|config/config_json|callable/(foreign|plugin|signature)|mesh/|trace/)[^/]*$")
list(FILTER self_contained EXCLUDE REGEX "/(device|hierarchical|collective|child)/[^/]*$")
list(FILTER self_contained EXCLUDE REGEX "/(tensor/box|memory/(buffer_pool|piece|residency))[^/]*$")
list(FILTER self_contained EXCLUDE REGEX "/(replay/(lane|prefix)|scheduler/modelled)[^/]*$")
set(RONDO_STAND_IN_SOURCES ${stand_ins} PARENT_SCOPE)
set(RONDO_SELF_CONTAINED_SOURCES ${self_contained} PARENT_SCOPE)
if(RONDO_MINIMAL_ONLY)
  return()
endif()

find_path(RONDO_CJSON_INCLUDE_DIR cjson/cJSON.h REQUIRED)
find_library(RONDO_CJSON_LIBRARY cjson REQUIRED)
target_include_directories(rondo_internal SYSTEM INTERFACE ${RONDO_CJSON_INCLUDE_DIR})

# The core is compiled once; the other platforms' libraries link the same objects.
add_library(rondo_core OBJECT ${core_sources})
target_link_libraries(rondo_core PRIVATE rondo_internal)
rondo_compile_by_folder(rondo_core)
set_source_files_properties(hierarchical/neighbours.cpp PROPERTIES
  COMPILE_DEFINITIONS RONDO_INSTALLED_LIBDIR="${CMAKE_INSTALL_FULL_LIBDIR}")

find_path(RONDO_FFI_INCLUDE_DIR ffi.h REQUIRED)
target_include_directories(rondo_internal SYSTEM INTERFACE ${RONDO_FFI_INCLUDE_DIR})
# By name, so that a `-static` link takes the archive; the folder is for a libffi in another prefix.
find_library(RONDO_FFI_LIBRARY ffi REQUIRED)
cmake_path(GET RONDO_FFI_LIBRARY PARENT_PATH ffi_folder)
set(RONDO_FFI_FOLDER ${ffi_folder} PARENT_SCOPE)

add_subdirectory(cli)
add_subdirectory(mpi)
