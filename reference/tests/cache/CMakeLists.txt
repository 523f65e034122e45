pp_add_unit_test(cache SOURCES basics.c concurrency.c convolution.c fence.c fixture.c
  LIBRARIES poolproof-reference)
