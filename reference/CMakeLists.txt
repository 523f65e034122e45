# Each folder adds its sources to this one library.
add_library(poolproof-reference STATIC status.c)
target_include_directories(poolproof-reference PUBLIC include PRIVATE .)
target_link_libraries(poolproof-reference PUBLIC Threads::Threads)

pp_add_folders(thread_pool session cache device stream_pool event_pool)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
