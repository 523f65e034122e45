pp_add_bats_tests(promises.bats)
# A sanitizer build has no scheduler.
if(NOT POOLPROOF_SANITIZE)
  pp_add_bats_tests(records.bats)
endif()
