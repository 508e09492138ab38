# Onboard's CUDA code against a stand-in driver. The script `run` takes the same programs to a GPU.
set(stand_in_folder ${CMAKE_CURRENT_BINARY_DIR}/stand_in)

add_library(rondo_cuda_declarations INTERFACE)
target_include_directories(rondo_cuda_declarations INTERFACE . .. ${PROJECT_SOURCE_DIR}/platform)
target_compile_options(rondo_cuda_declarations INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wno-missing-field-initializers>)

# Builds the target as lib<name>.so.<version> in `folder`.
function(rondo_add_stand_in target folder name version)
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PRIVATE rondo_cuda_declarations Threads::Threads)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION ${version} LIBRARY_OUTPUT_DIRECTORY ${folder})
  rondo_compile_by_folder(${target})
endfunction()

file(MAKE_DIRECTORY ${stand_in_folder})
rondo_add_stand_in(rondo_cuda_stand_in ${stand_in_folder} cuda 1 stand_in/graphs.cpp
  stand_in/machine.cpp stand_in/memory.cpp stand_in/operations.cpp stand_in/streams.cpp)
target_compile_options(rondo_cuda_stand_in PRIVATE -O1)

add_library(rondo_cuda_gpu OBJECT gpu.cpp)
target_link_libraries(rondo_cuda_gpu PUBLIC rondo_cuda_declarations ${CMAKE_DL_LIBS})

set(own_sources callers.cpp faults.cpp port_copies.cpp port_streams.cpp replays.cpp
  stand_in_rules.cpp waits.cpp)
add_executable(rondo_devices_cuda cuda_backend.cpp ${own_sources})
target_include_directories(rondo_devices_cuda PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(rondo_devices_cuda PRIVATE
  rondo_device_cases rondo_cuda_gpu rondo_harness rondo::onboard_static)
rondo_compile_by_folder(rondo_devices_cuda)
add_dependencies(rondo_devices_cuda rondo_cuda_stand_in)

set(environment LD_LIBRARY_PATH=${stand_in_folder} OPENBLAS_NUM_THREADS=1
  CUDA_VISIBLE_DEVICES=0,1,2)
rondo_add_cases(cuda rondo_devices_cuda "" ${own_sources})
list(TRANSFORM own_sources REPLACE "(.+)[.]cpp" "~[#\\1]" OUTPUT_VARIABLE all_but_own)
list(JOIN all_but_own "" all_but_own)
add_test(NAME cuda.device_suite COMMAND rondo_devices_cuda --filenames-as-tags ${all_but_own})
set_tests_properties(cuda.device_suite PROPERTIES ENVIRONMENT RONDO_TEST_PROGRAMS=25)

if(TARGET example_cholesky)
  set(examples ${PROJECT_SOURCE_DIR}/examples)
  rondo_add_stand_in(rondo_cublas_stand_in ${stand_in_folder} cublas 13 stand_in/libraries.cpp)
  target_include_directories(rondo_cublas_stand_in PRIVATE ${examples})
  target_link_libraries(rondo_cublas_stand_in PRIVATE rondo_cuda_stand_in PkgConfig::openblas)
  file(CREATE_LINK libcublas.so.13 ${stand_in_folder}/libcusolver.so.12 SYMBOLIC)

  # The last tile has one row.
  add_test(NAME cuda.cholesky COMMAND example_cholesky --gpu 129 32)
  set_tests_properties(cuda.cholesky PROPERTIES
    PASS_REGULAR_EXPRESSION "tasks +35\n.*on Stand-in GPU 0.*[(]correct[)]")

  add_executable(rondo_bench_cuda bench.cpp)
  target_include_directories(rondo_bench_cuda BEFORE PRIVATE ${examples})
  target_link_libraries(rondo_bench_cuda PRIVATE rondo_cuda_gpu cholesky_parts)
  add_dependencies(rondo_bench_cuda rondo_cublas_stand_in)

  # The script that a GPU's machine runs, at small sizes.
  set(bundle ${CMAKE_CURRENT_BINARY_DIR}/bundle)
  add_test(NAME cuda.bundle COMMAND sh -c "\"$0\" \"$1\" \"$2\" && \"$2/run\" 96 16 40"
    ${CMAKE_CURRENT_SOURCE_DIR}/make_bundle.sh ${PROJECT_BINARY_DIR} ${bundle})
  set_tests_properties(cuda.bundle PROPERTIES LABELS unsanitized
    ENVIRONMENT "RONDO_TEST_CASES=a replay is*")
endif()

get_directory_property(tests TESTS)
set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT ${environment})
set_tests_properties(${tests} PROPERTIES TIMEOUT 240)

# Tests what the example says with the driver in `folder`, and the NAME=VALUE given.
function(rondo_test_without_gpu name folder message)
  add_test(NAME cuda.${name} COMMAND example_cholesky --gpu)
  set_tests_properties(cuda.${name} PROPERTIES ENVIRONMENT "LD_LIBRARY_PATH=${folder};${ARGN}"
    TIMEOUT 60 PASS_REGULAR_EXPRESSION "--gpu needs an NVIDIA GPU and its driver: ${message}")
endfunction()

if(TARGET example_cholesky)
  # A file that cannot be loaded hides the driver of a machine that has one.
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/none/libcuda.so.1 "")
  rondo_add_stand_in(rondo_cuda_too_old ${CMAKE_CURRENT_BINARY_DIR}/old cuda 1 stand_in/too_old.c)
  rondo_test_without_gpu(no_driver ${CMAKE_CURRENT_BINARY_DIR}/none "there is no CUDA driver")
  rondo_test_without_gpu(old_driver ${CMAKE_CURRENT_BINARY_DIR}/old "the CUDA driver is too old")
  rondo_test_without_gpu(no_gpu ${stand_in_folder} ".*CUDA_ERROR_NO_DEVICE" CUDA_VISIBLE_DEVICES=)
endif()

# NVIDIA's header comes with the Python tests' requirements.
file(GLOB cuda_header
  ${PROJECT_SOURCE_DIR}/build-python/lib/python*/site-packages/nvidia/cuda_runtime/include/cuda.h)
if(cuda_header)
  list(GET cuda_header 0 cuda_header)
  cmake_path(GET cuda_header PARENT_PATH cuda_include)
  add_executable(rondo_cuda_header_check header_check.cpp)
  target_include_directories(rondo_cuda_header_check SYSTEM PRIVATE ${cuda_include})
  target_link_libraries(rondo_cuda_header_check PRIVATE rondo_cuda_declarations)
  add_test(NAME cuda.header COMMAND rondo_cuda_header_check)
elseif("$ENV{CI}" STREQUAL true AND RONDO_PYTHON)
  message(FATAL_ERROR "CI skips no test, but build-python has no nvidia-cuda-runtime-cu12")
else()
  rondo_add_skip(cuda.header "build-python has no nvidia-cuda-runtime-cu12")
endif()
