poolproof_add_backend(reference INSTRUMENT poolproof-reference
  SOURCES adapter.c cache.c event_pool.c session.c stream_pool.c thread_pool.c)
