# Copy this folder, put your library in place of tiny_pool, and build it against an installed Poolproof:
#   cmake -S . -B build && cmake --build build && poolproof run --backend build/template.so
# Then test what only this library has:
#   poolproof run --backend build/template.so scenarios
cmake_minimum_required(VERSION 3.22)
# Stacks need debug information for their files and lines.
set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The type of build")
project(Template LANGUAGES C)

if(NOT COMMAND poolproof_add_backend)
  find_package(Poolproof REQUIRED)
endif()
find_package(Threads REQUIRED)

add_library(tiny-pool STATIC tiny_pool.c)
set_target_properties(tiny-pool PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(tiny-pool PRIVATE Threads::Threads)

# Also builds a twin in which the scheduler sees the library's atomics and plain accesses. Name a
# library that you have only as a binary under LIBRARIES instead.
poolproof_add_backend(template SOURCES adapter.c INSTRUMENT tiny-pool)
