target_sources(pp-contract PRIVATE stream_pool_descriptor.c)
target_sources(pp-lua PRIVATE stream_pool_lua.c)
