rondo_add_example(ring_sizing SOURCES main.c)
