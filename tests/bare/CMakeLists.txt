# Programs for the boards of examples/firmware, which CTest runs under QEMU.
if(NOT RONDO_BOARD)
  return()
endif()

# One board has all of RONDO_BARE_FEATURES, and the other none.
string(COMPARE NOTEQUAL "${RONDO_BARE_FEATURES}" "" has_features)
add_library(test_runtime OBJECT runtime.c)
target_link_libraries(test_runtime PUBLIC board)
target_include_directories(test_runtime PUBLIC ../minimal)
target_compile_definitions(test_runtime PUBLIC MOST_CORES=${RONDO_BOARD_PROCESSORS}
  HAS_FEATURES=${has_features} REPLAYS=${has_features})
target_link_options(test_runtime INTERFACE --specs=nano.specs)

function(rondo_add_bare_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_runtime board)
  add_test(NAME bare.${name} COMMAND ${name})
  set_tests_properties(bare.${name} PROPERTIES TIMEOUT 240)
endfunction()

rondo_add_bare_test(conformance ../minimal/conformance.c ../minimal/layout.c roomy_board.c)
rondo_add_bare_test(interrupts interrupts.c)
rondo_add_bare_test(processors processors.c roomy_board.c)
rondo_add_bare_test(features features.c roomy_board.c)
rondo_add_bare_test(stack stack.c roomy_board.c)
rondo_add_bare_test(budget budget.c)
if(RONDO_BOARD_PROCESSORS EQUAL 1) # A further processor would be refused first, and end it.
  rondo_add_bare_test(bad_board bad_board.c)
endif()

set(code_limit_kib 56)
if(has_features)
  set(code_limit_kib 160)
endif()
add_test(NAME bare.code COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/code.sh $<TARGET_FILE:rondo::bare>
  ${code_limit_kib} "${CMAKE_C_FLAGS}")
