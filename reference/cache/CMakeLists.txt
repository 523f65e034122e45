# xxHash is used as a header, so that short keys hash inline and users have nothing more to link.
pkg_check_modules(XXHASH REQUIRED libxxhash)
target_include_directories(poolproof-reference SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})
target_sources(poolproof-reference PRIVATE
  cache.c convolution.c entry.c index.c layout.c pins.c readers.c store.c)
