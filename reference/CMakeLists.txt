# Each folder adds its sources to this one library.
add_library(poolproof-reference STATIC status.c)
target_include_directories(poolproof-reference PUBLIC include PRIVATE .)
target_link_libraries(poolproof-reference PUBLIC Threads::Threads)

add_subdirectory(thread_pool)
add_subdirectory(session)
add_subdirectory(cache)
add_subdirectory(device)
add_subdirectory(stream_pool)
add_subdirectory(event_pool)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
