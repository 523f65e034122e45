target_sources(pp-lua PRIVATE
  cache.c cache_convolution.c cache_model.c cache_values.c cuda.c cuda_functions.c driver.c
  driver_calls.c driver_objects.c event_pool.c event_pool_kernel.c level_zero.c
  level_zero_functions.c session.c session_callbacks.c simulator.c stream_pool.c thread_pool.c
  thread_pool_caller.c thread_pool_manager.c thread_pool_options.c thread_pool_process.c
  thread_pool_work.c)
