if(TARGET rondo::minimal)
  rondo_add_example(firmware PLATFORM minimal SOURCES main.c pipeline.c)
  target_link_options(example_firmware PRIVATE -static)
endif()
