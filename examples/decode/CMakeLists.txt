# The parts that the benchmark's OpenMP peer shares.
add_library(decode_parts STATIC plugin/instruction_set.c plugin/model.c)
set_target_properties(decode_parts PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(decode_parts PUBLIC plugin)
target_link_libraries(decode_parts PUBLIC rondo::plugin m)

# Compiles the operations as <name>_operations, with the remaining arguments as flags.
function(decode_add_instruction_set name)
  add_library(decode_${name} OBJECT plugin/operations.c)
  set_target_properties(decode_${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  target_compile_definitions(decode_${name} PRIVATE OPERATIONS=${name}_operations)
  target_compile_options(decode_${name} PRIVATE -ffp-contract=fast ${ARGN})
  target_sources(decode_parts PRIVATE $<TARGET_OBJECTS:decode_${name}>)
endfunction()

decode_add_instruction_set(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  decode_add_instruction_set(avx2 -mavx2 -mfma)
  target_compile_definitions(decode_parts PRIVATE DECODE_HAS_AVX2)
endif()

rondo_add_plugin(decode_plugin plugin/graph.c plugin/kernels.c)
set_target_properties(decode_plugin PROPERTIES OUTPUT_NAME decode)
target_link_libraries(decode_plugin PRIVATE decode_parts)

# The driver needs the binding. Where the tests are built, tests/python adds it.
if(RONDO_PYTHON AND NOT BUILD_TESTING)
  set(Python_EXECUTABLE ${RONDO_PYTHON})
  add_subdirectory(${PROJECT_SOURCE_DIR}/bindings/python binding)
endif()
