# The harness's own costs, which share the reference's table.
configure_file(runner ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/runner COPYONLY)
add_dependencies(bench poolproof)

pp_add_contender(schedules SOURCES schedules.c)
target_compile_definitions(bench-schedules PRIVATE POOLPROOF="$<TARGET_FILE:poolproof>"
  PLAIN="$<TARGET_FILE:small-program>" INSTRUMENTED="$<TARGET_FILE:small-program-instrumented>")
add_dependencies(bench-schedules poolproof small-program small-program-instrumented)
