rondo_add_example(paged_attention SOURCES main.c paged_attention.c TEST_ARGS 3 100)

# The same source as a plugin.
rondo_add_plugin(paged_attention_plugin plugin.c paged_attention.c)
set_target_properties(paged_attention_plugin PROPERTIES OUTPUT_NAME paged_attention)
target_link_libraries(paged_attention_plugin PRIVATE m)
add_dependencies(example_paged_attention paged_attention_plugin)

# The scene's paths are relative to it, so it is copied beside the plugin.
file(GLOB scene_files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} scene.json data/*.npy)
foreach(scene_file ${scene_files})
  configure_file(${scene_file} ${scene_file} COPYONLY)
endforeach()
if(BUILD_TESTING)
  add_test(NAME example.paged_attention.scene COMMAND rondo_onboard_program run scene.json)
  set_tests_properties(example.paged_attention.scene PROPERTIES LABELS examples TIMEOUT 120)
endif()
