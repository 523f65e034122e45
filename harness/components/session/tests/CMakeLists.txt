pp_add_bats_tests(binding.bats)
