poolproof_add_backend(plain-map SOURCES plain_map.c LIBRARIES Threads::Threads)
pp_add_bats_tests(binding.bats)
