# The decode example, on a tiny seeded model. Nothing is downloaded.
if(RONDO_SANITIZER OR NOT TARGET decode_plugin)
  return()
elseif(NOT RONDO_PYTHON)
  rondo_add_skip(example.decode "RONDO_PYTHON is not set")
  return()
endif()

add_test(NAME example.decode COMMAND ${RONDO_PYTHON} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR})
set(environment
  PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/examples/decode
  PYTHONDONTWRITEBYTECODE=1 OPENBLAS_NUM_THREADS=1 DECODE_PLUGIN=$<TARGET_FILE:decode_plugin>)
set_tests_properties(example.decode PROPERTIES
  TIMEOUT 240 LABELS "examples;unsanitized" ENVIRONMENT "${environment}")
