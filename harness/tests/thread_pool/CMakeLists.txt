pp_add_bats_tests(bindings.bats)
