pp_add_bats_tests(promises.bats)
