add_test(NAME manual.readme_program
         COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/readme_program.cmake)
set_tests_properties(manual.readme_program PROPERTIES LABELS unsanitized)
