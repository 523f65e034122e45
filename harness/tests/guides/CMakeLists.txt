# The guides explore and install, which a sanitizer build is not for.
if(NOT POOLPROOF_SANITIZE)
  pp_add_bats_tests(guides.bats)
  pp_add_bats_tests(clean_checkout.bats SLOW)
  set_tests_properties(guides/clean_checkout PROPERTIES TIMEOUT 1800)
endif()
