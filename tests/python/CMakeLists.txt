# The Python binding, on the libraries of this tree. tests/run sets both interpreters.
set(RONDO_PYTHON "" CACHE FILEPATH "An interpreter that has tests/python/requirements.txt")
set(RONDO_TORCH_PYTHON "" CACHE FILEPATH "One of the same release that has pytest and PyTorch")
if(RONDO_SANITIZER)
  return()
endif()

set(environment
  PYTHONPATH=${PROJECT_BINARY_DIR}/python OPENBLAS_NUM_THREADS=1 CC=${CMAKE_C_COMPILER}
  RONDO_TEST_PLUGIN=$<TARGET_FILE:python_plugin> RONDO_TEST_CHILD=$<TARGET_FILE:child_plugin_1>)

function(add_pytest name interpreter)
  if(NOT RONDO_PYTHON OR NOT ${interpreter})
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "Skipped: ${interpreter} is not set")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
    return()
  endif()
  add_test(NAME ${name} COMMAND ${${interpreter}} -m pytest -q ${ARGN}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 280 LABELS unsanitized ENVIRONMENT "${environment}")
endfunction()

add_pytest(python.binding RONDO_PYTHON --ignore test_torch.py --ignore test_cuda.py)
add_pytest(python.torch RONDO_TORCH_PYTHON test_torch.py)
add_pytest(python.cuda RONDO_PYTHON test_cuda.py)
set_property(TEST python.cuda APPEND PROPERTY
  ENVIRONMENT LD_LIBRARY_PATH=$<TARGET_FILE_DIR:rondo_cuda_stand_in>)

if(RONDO_PYTHON)
  set(Python_EXECUTABLE ${RONDO_PYTHON})
  add_subdirectory(${PROJECT_SOURCE_DIR}/bindings/python binding)
  rondo_add_plugin(python_plugin plugin.c)
  rondo_add_plugin(python_bench ../bench/python/plugin.c)
endif()

if(RONDO_PYTHON AND TARGET rondo_mpi)
  rondo_add_mpi_test(python.pod 3 ${RONDO_PYTHON} -m mpi4py ${CMAKE_CURRENT_SOURCE_DIR}/pod_job.py)
  set_property(TEST python.pod APPEND PROPERTY ENVIRONMENT ${environment})
  set_tests_properties(python.pod PROPERTIES LABELS unsanitized)
endif()
