# A sanitizer build has no benchmarks.
if(POOLPROOF_SANITIZE)
  return()
endif()

pp_add_bats_tests(output.bats)
