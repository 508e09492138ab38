add_executable(struct_sizes struct_sizes.c)
target_link_libraries(struct_sizes PRIVATE rondo::onboard)
add_dependencies(struct_sizes sample)
add_test(NAME abi.struct_sizes COMMAND struct_sizes $<TARGET_FILE:sample>)

add_test(NAME abi.headers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/headers.sh
         ${CMAKE_C_COMPILER} ${CMAKE_CXX_COMPILER} ${PROJECT_SOURCE_DIR}/include)
set_tests_properties(abi.headers PROPERTIES LABELS unsanitized)

# The baseline has the layouts of 64-bit targets; tests/minimal/layout.c pins those of 32 bits.
if(CMAKE_SIZEOF_VOID_P EQUAL 8 AND NOT RONDO_SANITIZER)
  rondo_add_unittest(abi.surface test_surface
    RONDO_ONBOARD=$<TARGET_FILE:rondo::onboard> RONDO_SIM=$<TARGET_FILE:rondo::sim>)
  add_custom_target(refresh_abi_baseline
    COMMAND ${RONDO_NUMPY_PYTHON} surface.py $<TARGET_FILE:rondo::onboard> ../../include rondo.abi
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} DEPENDS rondo_onboard)
endif()
