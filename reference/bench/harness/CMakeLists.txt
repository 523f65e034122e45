# The harness's own costs, which share the reference's table.
configure_file(runner ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/runner COPYONLY)
add_dependencies(bench poolproof)

foreach(program steps-instrumented steps-sanitized)
  add_executable(${program} private_steps.c)
  target_compile_options(${program} PRIVATE -fsanitize=thread)
endforeach()
target_link_libraries(steps-instrumented PRIVATE poolproof-probe)
target_link_options(steps-sanitized PRIVATE -fsanitize=thread)

pp_add_contender(schedules SOURCES schedules.c)
target_compile_definitions(bench-schedules PRIVATE POOLPROOF="$<TARGET_FILE:poolproof>"
  PLAIN="$<TARGET_FILE:small-program>" INSTRUMENTED="$<TARGET_FILE:small-program-instrumented>"
  STEPS_INSTRUMENTED="$<TARGET_FILE:steps-instrumented>"
  STEPS_SANITIZED="$<TARGET_FILE:steps-sanitized>")
add_dependencies(bench-schedules poolproof small-program small-program-instrumented
  steps-instrumented steps-sanitized)
