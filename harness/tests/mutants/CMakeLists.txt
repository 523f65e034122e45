pp_add_bats_tests(edits.bats)
