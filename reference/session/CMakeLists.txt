target_sources(poolproof-reference PRIVATE session.c)
