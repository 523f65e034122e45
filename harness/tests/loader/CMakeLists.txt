poolproof_add_backend(declaring SOURCES declaring.c)
pp_add_bats_tests(loader.bats)
