target_sources(poolproof-reference PRIVATE pool.c registry.c site.c)
