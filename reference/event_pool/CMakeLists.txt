target_sources(poolproof-reference PRIVATE flight.c pool.c queue.c supply.c)
