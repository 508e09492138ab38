rondo_add_example(paged_attention SOURCES main.c paged_attention.c TEST_ARGS 3 100)
