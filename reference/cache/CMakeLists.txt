target_sources(poolproof-reference PRIVATE cache.c convolution.c roster.c table.c)
