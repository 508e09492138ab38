# The Python binding, on the libraries of this tree. tests/run sets RONDO_PYTHON.
set(RONDO_PYTHON "" CACHE FILEPATH "An interpreter that has tests/python/requirements.txt")
if(RONDO_SANITIZER)
  return()
endif()
if(NOT RONDO_PYTHON)
  add_test(NAME python COMMAND ${CMAKE_COMMAND} -E echo "Skipped: RONDO_PYTHON is not set")
  set_tests_properties(python PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
  return()
endif()

set(Python_EXECUTABLE ${RONDO_PYTHON})
add_subdirectory(${PROJECT_SOURCE_DIR}/bindings/python binding)
rondo_add_plugin(python_plugin plugin.c)

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
set(slow_imports ${scripts})
list(FILTER slow_imports INCLUDE REGEX "test_(torch|numba)[.]py$")
list(REMOVE_ITEM scripts ${slow_imports})
add_test(NAME python.binding COMMAND ${RONDO_PYTHON} -m pytest -q ${scripts})
add_test(NAME python.torch_and_numba COMMAND ${RONDO_PYTHON} -m pytest -q ${slow_imports})
set(environment
  PYTHONPATH=${PROJECT_BINARY_DIR}/python PYTHONDONTWRITEBYTECODE=1 OPENBLAS_NUM_THREADS=1
  RONDO_TEST_PLUGIN=$<TARGET_FILE:python_plugin> CC=${CMAKE_C_COMPILER})
set_tests_properties(python.binding python.torch_and_numba PROPERTIES
  TIMEOUT 280 LABELS unsanitized ENVIRONMENT "${environment}")
