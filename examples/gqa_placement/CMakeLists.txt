rondo_add_example(gqa_placement PLATFORM sim SOURCES main.c attention.c)
if(BUILD_TESTING AND RONDO_SANITIZER STREQUAL thread)
  # Its host forks. ThreadSanitizer cannot follow the children, but still checks the parent.
  set_property(TEST example.gqa_placement PROPERTY
    ENVIRONMENT_MODIFICATION TSAN_OPTIONS=string_append::die_after_fork=0)
endif()
