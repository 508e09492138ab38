# The program, driven as a user would, on files that NumPy writes.
rondo_add_plugin(cli_plugin plugin.c)

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script ${scripts})
  cmake_path(GET script STEM stem)
  string(REPLACE test_ cli. name ${stem})
  rondo_add_unittest(${name} ${stem} RONDO_PROGRAM=$<TARGET_FILE:rondo_onboard_program>
    RONDO_SIM_PROGRAM=$<TARGET_FILE:rondo_sim_program> RONDO_TEST_PLUGIN=$<TARGET_FILE:cli_plugin>
    RONDO_SANITIZER=${RONDO_SANITIZER})
endforeach()
set_tests_properties(cli.page PROPERTIES LABELS unsanitized SKIP_REGULAR_EXPRESSION "skipped=")

# The JSON reader in a process whose decimal point is a comma.
add_executable(json_locale json_locale.c)
target_link_libraries(json_locale PRIVATE rondo::onboard)
add_test(NAME cli.locale.build
         COMMAND localedef -i de_DE -f ISO-8859-1 ${CMAKE_CURRENT_BINARY_DIR}/de_DE)
add_test(NAME cli.locale COMMAND json_locale)
set_tests_properties(cli.locale.build PROPERTIES FIXTURES_SETUP comma_locale)
set_tests_properties(cli.locale PROPERTIES
  FIXTURES_REQUIRED comma_locale LABELS unsanitized ENVIRONMENT LOCPATH=${CMAKE_CURRENT_BINARY_DIR})

# The sanitizers' runtimes cannot be linked with -static.
if(NOT RONDO_SANITIZER AND NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  add_executable(without_json without_json.c)
  target_link_libraries(without_json PRIVATE rondo::onboard_static)
  target_link_options(without_json PRIVATE -static)
  add_test(NAME cli.static_without_json COMMAND without_json)
endif()
