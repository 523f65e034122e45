target_sources(pp-contract PRIVATE thread_pool_descriptor.c)
target_sources(pp-lua PRIVATE thread_pool_checksum.c thread_pool_float.c thread_pool_lua.c
  thread_pool_machine.c thread_pool_manager.c thread_pool_options.c thread_pool_process.c
  thread_pool_work.c)
