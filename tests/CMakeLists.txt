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
  set(allow_no_cases --allow-running-no-tests)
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
rondo_compile_by_folder(rondo_harness)

# Adds the CTest test <prefix>.<file> for the cases of each source file that match `tags`.
function(rondo_add_cases prefix executable tags)
  foreach(source ${ARGN})
    get_filename_component(file ${source} NAME_WE)
    add_test(NAME ${prefix}.${file}
             COMMAND ${executable} --filenames-as-tags "[#${file}]${tags}" ${allow_no_cases})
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
  set_tests_properties(${name} PROPERTIES TIMEOUT 240 ENVIRONMENT "OPENBLAS_NUM_THREADS=1;${ARGN}")
endfunction()

# Unit tests see the library's internals.
file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(rondo_unit ${unit_sources})
target_link_libraries(rondo_unit PRIVATE
  rondo_internal rondo::onboard_static rondo_harness rondo_catch)
target_precompile_headers(rondo_unit PRIVATE support/catch.h)
rondo_add_cases(unit rondo_unit "" ${unit_sources})

# Conformance tests see the public headers alone; they are compiled once and linked per platform.
file(GLOB conformance_sources CONFIGURE_DEPENDS conformance/*.cpp)
add_library(rondo_conformance OBJECT ${conformance_sources})
target_link_libraries(rondo_conformance PUBLIC rondo_catch)
target_precompile_headers(rondo_conformance PRIVATE support/harness.h)

function(rondo_add_conformance platform tags)
  add_executable(rondo_conformance_${platform})
  target_link_libraries(rondo_conformance_${platform} PRIVATE
    rondo_conformance rondo_harness rondo::${platform})
  rondo_add_cases(${platform} rondo_conformance_${platform} "${tags}" ${conformance_sources})
  add_test(NAME ${platform}.exports COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/conformance/exports.sh
           $<TARGET_FILE:rondo::${platform}> ${PROJECT_SOURCE_DIR}/include/rondo)
  set_tests_properties(${platform}.exports PROPERTIES TIMEOUT 60 LABELS unsanitized)
endfunction()

# Cases that need real threads or wall time are tagged [onboard]; other platforms pass ~[onboard].
rondo_add_conformance(onboard "")
rondo_add_conformance(sim "~[onboard]")

file(GLOB folder_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder_list ${folder_lists})
  get_filename_component(folder ${folder_list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
