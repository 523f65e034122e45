pp_add_bats_tests(declaring.bats feedback.bats objects.bats shrinking.bats)
