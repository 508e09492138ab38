# Which steps .ci/run chooses.
if(NOT RONDO_SANITIZER)
  rondo_add_unittest(ci.steps test_steps)
  set_tests_properties(ci.steps PROPERTIES SKIP_REGULAR_EXPRESSION "skipped=")
endif()
