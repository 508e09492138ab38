# The Fortran module. A script builds it, so that the project needs no Fortran compiler.
set(run ${CMAKE_CURRENT_SOURCE_DIR}/run)
add_test(NAME fortran.cases
         COMMAND ${run} $<TARGET_FILE:rondo::onboard> ${CMAKE_CURRENT_SOURCE_DIR}/cases.f90)
add_test(NAME fortran.nested
         COMMAND ${run} $<TARGET_FILE:rondo::onboard> ${CMAKE_CURRENT_SOURCE_DIR}/nested.f90)
add_test(NAME fortran.example_on_sim COMMAND ${run} $<TARGET_FILE:rondo::sim>
         ${PROJECT_SOURCE_DIR}/examples/heat_fortran/main.f90)
set_tests_properties(fortran.cases fortran.nested fortran.example_on_sim PROPERTIES
  LABELS unsanitized SKIP_RETURN_CODE 77 TIMEOUT 120)
