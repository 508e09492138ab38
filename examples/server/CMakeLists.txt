rondo_add_example(server SOURCES main.c LIBRARIES Threads::Threads TEST_ARGS 3 4)
