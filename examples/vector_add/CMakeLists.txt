rondo_add_example(vector_add SOURCES main.c)
