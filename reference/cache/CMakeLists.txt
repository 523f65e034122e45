# xxHash is used as a header, so that users have nothing more to link.
pkg_check_modules(XXHASH REQUIRED libxxhash)
target_include_directories(poolproof-reference SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})
target_sources(poolproof-reference PRIVATE
  cache.c convolution.c entry.c fence.c index.c key.c layout.c pins.c readers.c store.c)
