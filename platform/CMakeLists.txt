include(CMakePackageConfigHelpers)
include(ports.cmake)

function(rondo_install_pc name pc_libs pc_static_libs)
  # Relative paths, so that an installed prefix can be moved.
  set(pc_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
  file(RELATIVE_PATH pc_to_includedir ${pc_dir} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(rondo.pc.in rondo-${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rondo-${name}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

function(rondo_add_shared_library name)
  add_library(rondo_${name} SHARED ${ARGN})
  target_link_libraries(rondo_${name} PRIVATE ${RONDO_CJSON_LIBRARY})
  target_link_options(rondo_${name} PRIVATE LINKER:--gc-sections)
  if(WIN32)
    target_sources(rondo_${name} PRIVATE $<TARGET_OBJECTS:rondo_dll_api>)
    target_compile_definitions(rondo_${name} INTERFACE RONDO_DLL)
    # A program finds a DLL beside itself.
    set_target_properties(rondo_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    return()
  endif()
  set_target_properties(rondo_${name} PROPERTIES
    VERSION 1.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH} SOVERSION 1
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  # With two platforms in one process, each library must keep to its own functions.
  target_link_options(rondo_${name} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-Bsymbolic-functions)
endfunction()

# What a host spawns. The library looks for it in this place beside itself.
function(rondo_add_child name)
  add_executable(rondo_${name}_child $<TARGET_OBJECTS:rondo_child_main>)
  target_link_libraries(rondo_${name}_child PRIVATE rondo_${name}_static)
  target_link_options(rondo_${name}_child PRIVATE LINKER:--gc-sections)
  set_target_properties(rondo_${name}_child PROPERTIES
    OUTPUT_NAME rondo-child-${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/rondo)
  if(RONDO_SHARED)
    add_dependencies(rondo_${name} rondo_${name}_child)
  endif()
  install(TARGETS rondo_${name}_child DESTINATION ${CMAKE_INSTALL_LIBDIR}/rondo)
endfunction()

# Builds librondo_<name>, static and shared, from the core and the objects that follow the name.
function(rondo_add_platform name)
  set(objects core ${ARGN})
  list(TRANSFORM objects REPLACE .+ "$<TARGET_OBJECTS:rondo_\\0>")

  set(variants ${name}_static)
  add_library(rondo_${name}_static STATIC ${objects})
  if(WIN32)
    target_sources(rondo_${name}_static PRIVATE $<TARGET_OBJECTS:rondo_static_api>)
  endif()
  target_link_libraries(rondo_${name}_static INTERFACE stdc++ m ${cjson_flag})
  target_link_directories(rondo_${name}_static INTERFACE
    "$<BUILD_INTERFACE:${cjson_folders}>" $<INSTALL_INTERFACE:${CMAKE_INSTALL_LIBDIR}>)
  if(RONDO_SHARED)
    list(APPEND variants ${name})
    rondo_add_shared_library(${name} ${objects})
  endif()

  foreach(variant ${variants})
    rondo_publish(${name} ${variant})
    set_target_properties(rondo_${variant} PROPERTIES LINKER_LANGUAGE CXX)
    target_link_libraries(rondo_${variant} PRIVATE Threads::Threads ffi ${system_library})
    target_link_directories(rondo_${variant} PUBLIC $<BUILD_INTERFACE:${RONDO_FFI_FOLDER}>)
  endforeach()
  if("processes" IN_LIST parts)
    rondo_add_child(${name})
  endif()
  rondo_install_pc(${name} "" "${cjson_flag} -lstdc++ -lm -lffi -l${system_library} -pthread")
endfunction()

# Builds the program <program>, linked with the platform <name>. Its target is rondo_<name>_program.
function(rondo_add_program program name)
  add_executable(rondo_${name}_program)
  target_link_libraries(rondo_${name}_program PRIVATE
    rondo_cli $<IF:$<BOOL:${RONDO_SHARED}>,rondo_${name},rondo_${name}_static>)
  set_target_properties(rondo_${name}_program PROPERTIES
    OUTPUT_NAME ${program} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  if(WIN32)
    target_sources(rondo_${name}_program PRIVATE windows/program.rc)
  elseif(RONDO_SHARED)
    file(RELATIVE_PATH bin_to_libdir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(rondo_${name}_program PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_libdir}")
  endif()
  install(TARGETS rondo_${name}_program)
endfunction()

if(RONDO_PORT)
  add_subdirectory(${RONDO_PORT} port)
elseif(NOT RONDO_MINIMAL_ONLY)
  find_path(RONDO_CJSON_INCLUDE_DIR cjson/cJSON.h REQUIRED)
  find_library(RONDO_CJSON_LIBRARY cjson REQUIRED)
  find_path(RONDO_FFI_INCLUDE_DIR ffi.h REQUIRED)
  # By name, so that a `-static` link takes the archive; the folder is for a libffi in another prefix.
  find_library(RONDO_FFI_LIBRARY ffi REQUIRED)
  cmake_path(GET RONDO_FFI_LIBRARY PARENT_PATH RONDO_FFI_FOLDER)
  target_include_directories(rondo_internal SYSTEM INTERFACE
    ${RONDO_CJSON_INCLUDE_DIR} ${RONDO_FFI_INCLUDE_DIR})
  include(cjson.cmake)

  set(parts ${RONDO_ALL_PARTS})
  if(WIN32)
    set(system windows)
    set(system_library synchronization)
    list(REMOVE_ITEM parts processes)
    target_compile_definitions(rondo_internal INTERFACE RONDO_LEFT_OUT="processes")
  else()
    set(system linux)
    set(system_library dl)
    rondo_add_objects(child_main ${PROJECT_SOURCE_DIR}/src/child/main.cpp)
  endif()

  rondo_core_sources(core_sources FALSE ${parts})
  if(WIN32) # Exports are marked in the objects, and a static library must have none.
    file(GLOB api_sources ${PROJECT_SOURCE_DIR}/src/api/*.cpp)
    list(REMOVE_ITEM core_sources ${api_sources})
    rondo_add_objects(static_api ${api_sources})
    rondo_add_objects(dll_api ${api_sources})
    target_compile_definitions(rondo_dll_api PRIVATE RONDO_BUILDING_DLL)
  endif()
  rondo_add_objects(core ${core_sources})
  file(GLOB system_sources CONFIGURE_DEPENDS ${system}/*.cpp)
  list(REMOVE_ITEM system_sources ${CMAKE_CURRENT_SOURCE_DIR}/${system}/cuda_system.cpp)
  rondo_add_objects(system ${system_sources} onboard/callbacks.cpp
    onboard/float_mode.cpp onboard/ring_defaults.cpp)
  set_source_files_properties(linux/neighbours.cpp PROPERTIES
    COMPILE_DEFINITIONS RONDO_INSTALLED_LIBDIR="${CMAKE_INSTALL_FULL_LIBDIR}")
  # A static link takes whole objects, and must need cJSON only if the program reads JSON.
  rondo_add_objects(json libraries/json_tree.cpp)
  rondo_add_objects(foreign libraries/foreign_call.cpp)
  add_subdirectory(${PROJECT_SOURCE_DIR}/src/cli ${PROJECT_BINARY_DIR}/src/cli)

  file(GLOB cuda_sources CONFIGURE_DEPENDS onboard/cuda/*.cpp)
  rondo_add_objects(cuda ${cuda_sources} ${system}/cuda_system.cpp)
  rondo_add_objects(threads onboard/chip.cpp onboard/cores.cpp onboard/placement.cpp
    onboard/run_gate.cpp onboard/unmodelled.cpp)
  rondo_add_objects(onboard_port onboard/identity.cpp onboard/launch.cpp)
  rondo_add_platform(onboard onboard_port threads cuda system json foreign)
  rondo_add_program(rondo onboard)

  file(GLOB sim_sources CONFIGURE_DEPENDS sim/*.cpp)
  rondo_add_objects(sim_port ${sim_sources})
  rondo_add_platform(sim sim_port system json foreign)
  rondo_add_program(rondo-sim sim)
  if(RONDO_SHARED AND NOT WIN32)
    add_subdirectory(mpi)
  endif()
endif()
# The sanitizers' runtimes cannot be linked statically, and the wheel has no use for it.
if(NOT RONDO_PORT AND NOT WIN32 AND NOT RONDO_SANITIZER AND NOT SKBUILD)
  include(minimal/minimal.cmake)
endif()

# What a plugin compiles against: the headers, and no library.
add_library(rondo_plugin INTERFACE)
add_library(rondo::plugin ALIAS rondo_plugin)
set_target_properties(rondo_plugin PROPERTIES EXPORT_NAME plugin)
target_include_directories(rondo_plugin INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_definitions(rondo_plugin INTERFACE RONDO_PLUGIN=1)
install(TARGETS rondo_plugin EXPORT rondo)
include(rondo-plugin.cmake)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/rondo)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/rondo TYPE INCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/bindings/fortran DESTINATION ${CMAKE_INSTALL_DATADIR}/rondo
        OPTIONAL)
install(EXPORT rondo NAMESPACE rondo:: FILE rondo-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(rondo-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES rondo-config.cmake rondo-plugin.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/rondo-config-version.cmake
        DESTINATION ${package_dir})
