# Configuring this project writes the files core_* into OUTPUT. cgo compiles only the files of its
# package's folder, so each of them includes those of the core that CMake compiles as one unit.
cmake_minimum_required(VERSION 3.22)
project(rondo_go_units LANGUAGES C CXX)
set(RONDO_MPI OFF CACHE STRING "")
get_filename_component(root ../../.. ABSOLUTE)
add_subdirectory(${root} rondo)

get_directory_property(version DIRECTORY ${root} DEFINITION PROJECT_VERSION)
set(notice "// Written by regenerate.sh from the core's CMake lists. Do not edit.\n")
file(WRITE ${OUTPUT}/core_settings.h "${notice}#pragma once\n\n"
  "#define RONDO_VERSION_TEXT \"${version}\"\n"
  "#define RONDO_INSTALLED_LIBDIR \"/usr/local/lib\"\n")

foreach(platform onboard sim)
  get_target_property(objects rondo_${platform}_static SOURCES)
  list(TRANSFORM objects REPLACE "^.<TARGET_OBJECTS:rondo_(.+)>$" "\\1" OUTPUT_VARIABLE ${platform})
endforeach()
set(parts ${onboard} ${sim})
list(REMOVE_DUPLICATES parts)

foreach(part ${parts})
  set(constraint "!rondo_installed")
  if(NOT part IN_LIST sim)
    string(APPEND constraint " && !rondo_sim")
  elseif(NOT part IN_LIST onboard)
    string(APPEND constraint " && rondo_sim")
  endif()
  get_target_property(sources rondo_${part} SOURCES)
  get_target_property(base rondo_${part} SOURCE_DIR)
  list(FILTER sources INCLUDE REGEX "[.]cpp$")
  list(FILTER sources EXCLUDE REGEX "/neighbours[.]cpp$") # embedded.cpp has it.
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${base} NORMALIZE)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${root})
    string(REGEX REPLACE "^.*/([^/]+)/[^/]+$" "\\1" folder ${source})
    if(part STREQUAL core)
      set(unit ${OUTPUT}/core_${folder}.cpp)
    else()
      set(unit ${OUTPUT}/core_platform_${part}.cpp)
    endif()
    if(NOT EXISTS ${unit})
      file(WRITE ${unit} "${notice}// clang-format off\n//go:build ${constraint}\n\n"
        "#include \"core_settings.h\"\n")
    endif()
    file(APPEND ${unit} "#include \"../../${source}\"\n")
  endforeach()
endforeach()
