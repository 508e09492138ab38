rondo_add_example(quicksort SOURCES main.c TEST_ARGS 50000)
rondo_test_example_refuses(quicksort bad_count "COUNT must be" none)
