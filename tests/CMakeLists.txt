# RONDO_SANITIZER is "address" or "thread" under those presets, which skip tests with the CTest
# label "unsanitized".
set(RONDO_SANITIZER "" CACHE STRING "The sanitizer that the compiler flags turn on, if any")

# Linking rondo_catch gives "support/catch.h" and a main().
find_package(Catch2 REQUIRED)
add_library(rondo_catch INTERFACE)
target_include_directories(rondo_catch INTERFACE
  ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(rondo_catch INTERFACE
  RONDO_CATCH_MAJOR=${Catch2_VERSION_MAJOR} CATCH_CONFIG_FAST_COMPILE
  $<$<BOOL:${RONDO_SANITIZER}>:RONDO_TESTS_SANITIZED>)
# Tests spend far longer in the compiler than on a core.
target_compile_options(rondo_catch INTERFACE -O0 -Wno-missing-field-initializers)
target_link_libraries(rondo_catch INTERFACE Threads::Threads ${CMAKE_DL_LIBS})
if(Catch2_VERSION_MAJOR GREATER_EQUAL 3)
  target_link_libraries(rondo_catch INTERFACE Catch2::Catch2WithMain)
else()
  add_library(rondo_catch_main STATIC support/catch_main.cpp)
  target_compile_options(rondo_catch_main PRIVATE -O0 -g0 -fno-sanitize=all)
  target_link_libraries(rondo_catch_main PUBLIC Catch2::Catch2)
  target_link_libraries(rondo_catch INTERFACE rondo_catch_main)
endif()

# Linking rondo_harness gives "support/harness.h". Its loops are the hot ones, so it is optimised.
file(GLOB harness_sources CONFIGURE_DEPENDS support/*.cpp)
list(FILTER harness_sources EXCLUDE REGEX catch_main)
add_library(rondo_harness OBJECT ${harness_sources})
target_include_directories(rondo_harness PUBLIC
  ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_options(rondo_harness PRIVATE -O1 -Wno-missing-field-initializers)
target_compile_definitions(rondo_harness PRIVATE $<$<BOOL:${RONDO_SANITIZER}>:RONDO_TESTS_SANITIZED>)
rondo_compile_by_folder(rondo_harness)

# Adds a CTest test that reports a skip, and says why.
function(rondo_add_skip name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "Skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
endfunction()

# Sets `out` to whether `tags`, such as ~[onboard], leaves out every case of the source file.
function(rondo_leaves_out_all source tags out)
  file(READ ${source} text)
  string(REGEX MATCHALL "TEST_CASE" cases "${text}")
  string(REGEX MATCHALL "~\\[[a-z]+\\]" left_out "${tags}")
  string(REPLACE "~" "" left_out "${left_out}")
  foreach(tag ${left_out})
    string(REPLACE ${tag} "<left out>" text "${text}")
  endforeach()
  string(REGEX MATCHALL "<left out>(\\[[a-z]+\\])*\"\\)" tagged "${text}")
  list(LENGTH cases case_count)
  list(LENGTH tagged tagged_count)
  if(case_count GREATER 0 AND case_count EQUAL tagged_count)
    set(${out} TRUE PARENT_SCOPE)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  else()
    set(${out} FALSE PARENT_SCOPE)
  endif()
endfunction()

# Adds the CTest test <prefix>.<file> for the cases of each source file that match `tags`. It is a
# skip if the file's cases are all for another platform or build, and fails if it selects none.
function(rondo_add_cases prefix executable tags)
  if(RONDO_SANITIZER)
    string(APPEND tags "~[unsanitized]")
  endif()
  foreach(source ${ARGN})
    get_filename_component(file ${source} NAME_WE)
    rondo_leaves_out_all(${source} "${tags}" is_left_out)
    if(is_left_out)
      rondo_add_skip(${prefix}.${file} "no case of ${file} matches ${tags}")
      continue()
    endif()
    add_test(NAME ${prefix}.${file} COMMAND ${executable} --filenames-as-tags "[#${file}]${tags}")
    set_tests_properties(${prefix}.${file} PROPERTIES TIMEOUT 240)
    if(file MATCHES "^(allocator|random_programs|seeds)$") # The longest start first.
      set_tests_properties(${prefix}.${file} PROPERTIES COST 10)
    endif()
  endforeach()
endfunction()

# The system's interpreter comes first, since it is the one that sees a packaged NumPy.
find_program(RONDO_NUMPY_PYTHON python3 HINTS /usr/bin REQUIRED)

# Adds a CTest test that runs a Python unittest module of this folder, with the NAME=VALUE given.
function(rondo_add_unittest name module)
  add_test(NAME ${name} COMMAND ${RONDO_NUMPY_PYTHON} -B -m unittest ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 240 FAIL_REGULAR_EXPRESSION "Ran 0 tests"
    ENVIRONMENT "OPENBLAS_NUM_THREADS=1;${ARGN}")
endfunction()

# Conformance tests see the public headers alone; they are compiled once and linked per platform.
file(GLOB conformance_sources CONFIGURE_DEPENDS conformance/*.cpp)
if(WIN32) # That file is about fork, signals and /proc.
  list(REMOVE_ITEM conformance_sources ${CMAKE_CURRENT_SOURCE_DIR}/conformance/guest.cpp)
endif()
add_library(rondo_conformance OBJECT ${conformance_sources})
target_link_libraries(rondo_conformance PUBLIC rondo_catch)
target_precompile_headers(rondo_conformance PRIVATE support/harness.h)

function(rondo_add_conformance platform tags)
  add_executable(rondo_conformance_${platform})
  target_link_libraries(rondo_conformance_${platform} PRIVATE
    rondo_conformance rondo_harness rondo::${platform})
  rondo_add_cases(${platform} rondo_conformance_${platform} "${tags}" ${conformance_sources})
  if(WIN32) # Beside the DLL.
    set_target_properties(rondo_conformance_${platform} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    return()
  endif()
  add_test(NAME ${platform}.exports COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/conformance/exports.sh
           $<TARGET_FILE:rondo::${platform}> ${PROJECT_SOURCE_DIR}/include/rondo)
  set_tests_properties(${platform}.exports PROPERTIES TIMEOUT 60 LABELS unsanitized)
endfunction()

# Cases that need real threads or wall time are tagged [onboard], and those that need the model [sim].
rondo_add_conformance(onboard "~[sim]")
rondo_add_conformance(sim "~[onboard]")

if(WIN32)
  add_subdirectory(plugins)
  return()
endif()

# Unit tests see the library's internals.
file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(rondo_unit ${unit_sources})
target_link_libraries(rondo_unit PRIVATE
  rondo_internal rondo::onboard_static rondo_harness rondo_catch)
target_precompile_headers(rondo_unit PRIVATE support/catch.h)
rondo_add_cases(unit rondo_unit "" ${unit_sources})

# A sanitizer build leaves out the folders whose tests it would not run. ThreadSanitizer also has
# nothing to find in the program's own code, which has one thread, or in the simulator's model.
set(left_out_folders "")
if(RONDO_SANITIZER)
  list(APPEND left_out_folders go mesh rust)
endif()
if(RONDO_SANITIZER STREQUAL thread)
  list(APPEND left_out_folders abi cli sim)
  set_target_properties(rondo_cli rondo_onboard_program rondo_sim_program PROPERTIES
    EXCLUDE_FROM_ALL ON)
endif()

file(GLOB folder_lists RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder_list ${folder_lists})
  get_filename_component(folder ${folder_list} DIRECTORY)
  if(NOT folder IN_LIST left_out_folders)
    add_subdirectory(${folder})
  endif()
endforeach()
