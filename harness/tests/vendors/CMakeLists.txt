pp_add_bats_tests(cuda_headers.bats script.bats)
pp_add_bats_tests(faults.bats libraries.bats SLOW)
