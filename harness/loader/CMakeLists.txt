add_library(pp-loader STATIC library.c offer.c
  schemas/cache.c schemas/event_pool.c schemas/session.c schemas/stream_pool.c
  schemas/thread_pool.c)
target_link_libraries(pp-loader PUBLIC pp-harness PRIVATE poolproof-probe pp-text ${CMAKE_DL_LIBS})
