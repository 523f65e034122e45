pp_add_unit_test(cache SOURCES basics.c concurrency.c convolution.c fixture.c fork.c
  LIBRARIES poolproof-reference)
target_include_directories(test-cache PRIVATE ../..)
