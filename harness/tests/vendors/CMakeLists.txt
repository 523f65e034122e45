pp_add_bats_tests(script.bats)
pp_add_bats_tests(faults.bats libraries.bats SLOW)
