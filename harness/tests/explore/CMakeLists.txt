pp_add_unit_test(explore-tokens SOURCES tokens.c LIBRARIES pp-explore)

# A sanitizer build has no scheduler.
if(POOLPROOF_SANITIZE)
  return()
endif()

set(sources main.c children.c inline_calls.c primitives.c shapes.c spinning.c standard_library.cpp timeouts.c
  unseen_spins.c)
list(TRANSFORM sources PREPEND specimens/)
add_executable(specimens ${sources})
target_link_libraries(specimens PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_executable(specimens-instrumented ${sources})
target_compile_options(specimens-instrumented PRIVATE -fsanitize=thread)
target_link_libraries(specimens-instrumented PRIVATE poolproof-probe ${CMAKE_DL_LIBS})

file(GLOB weak CONFIGURE_DEPENDS weak/*.c weak/*.cpp)
add_executable(weak-specimens ${weak} specimens/main.c)
set_target_properties(weak-specimens PROPERTIES CXX_STANDARD 20)
add_executable(litmus litmus/main.c litmus/shapes.c)
foreach(kind shared static)
  string(TOUPPER ${kind} KIND)
  add_library(unseen-${kind}-library ${KIND} unseen/library.c)
  set_target_properties(unseen-${kind}-library PROPERTIES C_VISIBILITY_PRESET default
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_executable(unseen-${kind} unseen/users.c specimens/main.c)
  target_link_libraries(unseen-${kind} PRIVATE unseen-${kind}-library)
endforeach()
add_executable(unseen-fixed unseen/users.c specimens/main.c)
target_compile_options(unseen-fixed PRIVATE -fno-pie)
target_link_options(unseen-fixed PRIVATE -no-pie -Wl,-z,lazy)
target_link_libraries(unseen-fixed PRIVATE unseen-shared-library)
add_executable(unseen-standard unseen/standard_library.cpp unseen/old_strings.cpp specimens/main.c)
set_target_properties(unseen-standard PROPERTIES CXX_STANDARD 17)
foreach(program weak-specimens litmus unseen-shared unseen-static unseen-fixed unseen-standard)
  # gcc warns that ThreadSanitizer ignores fences, which the probe does not.
  target_compile_options(${program} PRIVATE -fsanitize=thread $<$<C_COMPILER_ID:GNU>:-Wno-tsan>)
  target_link_libraries(${program} PRIVATE poolproof-probe)
endforeach()

# For scripts/bench. The C++ run-time takes longer to load than the program does to run, which would
# flatter a fork server.
list(FILTER sources INCLUDE REGEX "main|primitives")
add_executable(small-program ${sources})
target_link_libraries(small-program PRIVATE Threads::Threads)
add_executable(small-program-instrumented ${sources})
target_compile_options(small-program-instrumented PRIVATE -fsanitize=thread)
target_link_libraries(small-program-instrumented PRIVATE poolproof-probe)

pp_add_bats_tests(bugs.bats command.bats linking.bats memory.bats processes.bats scenarios.bats time.bats)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_executable(decode decode.c ${PROJECT_SOURCE_DIR}/harness/probe/binary/instruction.c)
  target_link_libraries(decode PRIVATE pp-harness)
  pp_add_bats_tests(binaries.bats)
endif()
pp_add_bats_tests(twins.bats SLOW)
