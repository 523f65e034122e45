poolproof_add_backend(limited INSTRUMENT poolproof-reference
  SOURCES limited.c ../../backends/reference/event_pool.c ../../backends/reference/thread_pool.c)
if(NOT POOLPROOF_SANITIZE)
  pp_add_bats_tests(ends.bats limits.bats)
endif()
