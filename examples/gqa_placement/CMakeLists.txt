rondo_add_example(gqa_placement PLATFORM sim SOURCES main.c attention.c)
