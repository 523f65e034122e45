target_sources(poolproof-reference PRIVATE event.c flight.c pool.c queue.c shared_state.c supply.c)
