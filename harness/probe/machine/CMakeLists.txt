target_sources(poolproof-probe PRIVATE file_calls.c files.c machine.c masks.c)
