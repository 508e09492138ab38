if(TARGET rondo::minimal)
  rondo_add_example(static_arena PLATFORM minimal
    SOURCES main.c ../firmware/pipeline.c ../firmware/stream.c)
  target_link_options(example_static_arena PRIVATE -static)
endif()
