target_sources(pp-contract PRIVATE cache_descriptor.c)
target_sources(pp-lua PRIVATE cache_convolution.c cache_lua.c cache_model.c cache_values.c)
