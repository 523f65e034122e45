foreach(variant plain threaded crashing hanging)
  poolproof_add_backend(unruly-${variant} SOURCES unruly.c)
  target_compile_definitions(unruly-${variant}-backend PRIVATE AS_IT_LOADS="${variant}")
endforeach()

pp_add_unit_test(runner SOURCES capture_test.c glob_test.c token_test.c LIBRARIES pp-runner)
pp_add_bats_tests(baseline.bats command_line.bats isolation.bats replay.bats selection.bats
  survival.bats fingerprints.bats)
# A sanitizer build has no scheduler, and its run-time needs more than these limits leave.
if(NOT POOLPROOF_SANITIZE)
  pp_add_bats_tests(leaving_out.bats machine.bats unearned.bats)
endif()
pp_add_bats_tests(random_kills.bats SLOW)
