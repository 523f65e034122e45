target_sources(poolproof-reference PRIVATE environment.c lanes.c session.c)
