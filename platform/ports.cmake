# The functions with which a port is built. doxygen/porting.md describes rondo_add_port().
set(RONDO_PLATFORM_DIR ${CMAKE_CURRENT_LIST_DIR} CACHE INTERNAL "Rondo's own ports")
set(RONDO_ALL_PARTS loader files processes devices json foreign CACHE INTERNAL "See parts.h")

# onboard's threads and scheduling, for a port that supplies only the system's calls.
file(GLOB onboard_sources CONFIGURE_DEPENDS onboard/*.cpp)
list(REMOVE_ITEM onboard_sources ${RONDO_PLATFORM_DIR}/onboard/identity.cpp)
set(RONDO_ONBOARD_SOURCES ${onboard_sources} CACHE INTERNAL "")

# Objects that are compiled once for all the libraries that use them.
function(rondo_add_objects name)
  add_library(rondo_${name} OBJECT ${ARGN})
  target_link_libraries(rondo_${name} PRIVATE rondo_internal)
  rondo_compile_by_folder(rondo_${name})
endfunction()

# Tells the code of `target` which parts the build lacks. It has those that follow.
function(rondo_define_parts target)
  set(left_out ${RONDO_ALL_PARTS})
  list(REMOVE_ITEM left_out "" ${ARGN})
  list(JOIN left_out + left_out)
  target_compile_definitions(${target} PRIVATE RONDO_LEFT_OUT="${left_out}")
endfunction()

# Compiles `target` for size: at -O3 the core is nearly twice as large. Without unwind tables, an
# exception from users' code ends the program at once.
function(rondo_make_small target)
  target_compile_definitions(${target} PRIVATE RONDO_MINIMAL_LIBRARY)
  target_compile_options(${target} PRIVATE -Os -U_GLIBCXX_ASSERTIONS -Wno-psabi
    -fno-unwind-tables -fno-asynchronous-unwind-tables -fomit-frame-pointer
    "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti>")
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU) # -Os leaves these on, though they make this code larger.
    target_compile_options(${target} PRIVATE
      -fno-tree-sra -fno-partial-inlining -fno-move-loop-invariants)
  endif()
endfunction()

# Makes the library target rondo_<variant> of a platform usable, here and once installed.
function(rondo_publish name variant)
  get_filename_component(root ${RONDO_PLATFORM_DIR} DIRECTORY)
  add_library(rondo::${variant} ALIAS rondo_${variant})
  set_target_properties(rondo_${variant} PROPERTIES OUTPUT_NAME rondo_${name} EXPORT_NAME ${variant})
  target_include_directories(rondo_${variant} INTERFACE
    $<BUILD_INTERFACE:${root}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_definitions(rondo_${variant} INTERFACE RONDO_PLUGIN=0)
  install(TARGETS rondo_${variant} EXPORT rondo)
endfunction()

# Adds a library to those that `target` links, and the file of platform/libraries that calls it.
function(rondo_use_library target source header library)
  string(TOUPPER ${library} upper)
  find_path(RONDO_${upper}_INCLUDE_DIR ${header} REQUIRED)
  find_library(RONDO_${upper}_LIBRARY ${library} REQUIRED)
  target_sources(${target} PRIVATE ${RONDO_PLATFORM_DIR}/libraries/${source})
  target_include_directories(${target} SYSTEM PRIVATE ${RONDO_${upper}_INCLUDE_DIR})
  target_link_libraries(${target} PRIVATE ${RONDO_${upper}_LIBRARY})
endfunction()

# rondo_add_port(<name> SOURCES <file>... [SMALL] [PARTS <part>...] [DEFINITIONS <definition>...]
#                [OPTIONS <flag>...] [LIBRARIES <library>...] [TEST_LIBRARIES <library>...])
#
# Builds the static library rondo::<name> from the core and a port's own files.
function(rondo_add_port name)
  cmake_parse_arguments(PARSE_ARGV 1 port SMALL ""
    "SOURCES;PARTS;DEFINITIONS;OPTIONS;LIBRARIES;TEST_LIBRARIES")
  set(unknown ${port_PARTS} ${port_UNPARSED_ARGUMENTS})
  list(REMOVE_ITEM unknown ${RONDO_ALL_PARTS})
  if(unknown OR port_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "rondo_add_port(${name}): cannot use '${unknown}${port_UNPARSED_ARGUMENTS}'. "
                        "PARTS takes any of: ${RONDO_ALL_PARTS}")
  elseif(port_SMALL AND port_PARTS)
    message(FATAL_ERROR "rondo_add_port(${name}): a SMALL port has no PARTS")
  elseif("files" IN_LIST port_PARTS AND NOT "json" IN_LIST port_PARTS)
    message(FATAL_ERROR "rondo_add_port(${name}): the part files needs the part json")
  elseif("processes" IN_LIST port_PARTS AND NOT ("files" IN_LIST port_PARTS AND "loader" IN_LIST port_PARTS))
    message(FATAL_ERROR "rondo_add_port(${name}): the part processes needs files and loader")
  endif()

  set(target rondo_${name})
  rondo_core_sources(core ${port_SMALL} ${port_PARTS})
  add_library(${target} STATIC ${core})
  rondo_compile_by_folder(${target})
  target_sources(${target} PRIVATE ${port_SOURCES})
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:rondo_internal> PUBLIC ${port_LIBRARIES})
  rondo_define_parts(${target} ${port_PARTS})
  if(port_SMALL)
    rondo_make_small(${target})
  endif()
  target_compile_definitions(${target} PRIVATE ${port_DEFINITIONS})
  target_compile_options(${target} PRIVATE ${port_OPTIONS})
  if("json" IN_LIST port_PARTS)
    rondo_use_library(${target} json_tree.cpp cjson/cJSON.h cjson)
  endif()
  if("foreign" IN_LIST port_PARTS)
    rondo_use_library(${target} foreign_call.cpp ffi.h ffi)
  endif()
  rondo_publish(${name} ${name})
  target_compile_definitions(${target} PRIVATE RONDO_OWN_PORT)

  if(BUILD_TESTING)
    set(tests ${RONDO_PLATFORM_DIR}/../tests/minimal)
    add_executable(${target}_conformance ${tests}/conformance.c ${tests}/layout.c)
    set_target_properties(${target}_conformance PROPERTIES C_STANDARD 11)
    target_compile_definitions(${target}_conformance PRIVATE ${port_DEFINITIONS})
    target_link_libraries(${target}_conformance PRIVATE ${target} ${port_TEST_LIBRARIES})
    add_test(NAME ${name}.conformance COMMAND ${target}_conformance)
  endif()
endfunction()
