target_sources(pp-lua PRIVATE driver.c driver_calls.c driver_objects.c simulator.c
  ../cuda/cuda_lua.c ../cuda/cuda_functions.c ../level_zero/level_zero_lua.c
  ../level_zero/level_zero_functions.c)
