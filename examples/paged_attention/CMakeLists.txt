rondo_add_example(paged_attention SOURCES main.c paged_attention.c TEST_ARGS 3 100)

# The same source as a plugin.
rondo_add_plugin(paged_attention_plugin plugin.c paged_attention.c)
set_target_properties(paged_attention_plugin PROPERTIES OUTPUT_NAME paged_attention)
target_link_libraries(paged_attention_plugin PRIVATE m)
add_dependencies(example_paged_attention paged_attention_plugin)
