# The `bench` target builds bench/bench, and beside it the contenders that it runs. One whose library
# is not installed is left out, so no build needs the peers.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

add_executable(bench driver/cores.c driver/figures.c driver/main.c driver/measure.c driver/table.c)
target_link_libraries(bench PRIVATE PkgConfig::HWLOC)

add_library(pp-contender STATIC contender.c)
target_include_directories(pp-contender PUBLIC .)
target_link_libraries(pp-contender PUBLIC Threads::Threads)

# pp_add_contender(NAME SOURCES file... [LIBRARIES target...]) builds bench/NAME, as the target
# bench-NAME.
function(pp_add_contender name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(bench-${name} ${arg_SOURCES})
  target_link_libraries(bench-${name} PRIVATE ${arg_LIBRARIES} pp-contender)
  set_target_properties(bench-${name} PROPERTIES OUTPUT_NAME ${name})
  add_dependencies(bench bench-${name})
endfunction()

pkg_check_modules(TBB QUIET IMPORTED_TARGET tbb)

add_subdirectory(thread_pool)
add_subdirectory(cache)
add_subdirectory(device)
add_subdirectory(harness)
