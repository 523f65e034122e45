target_sources(pp-contract PRIVATE session_descriptor.c)
target_sources(pp-lua PRIVATE session_callbacks.c session_lua.c)
