target_sources(pp-contract PRIVATE event_pool_descriptor.c)
target_sources(pp-lua PRIVATE event_pool_lua.c)
