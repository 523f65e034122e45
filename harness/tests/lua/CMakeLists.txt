pp_add_bats_tests(api.bats declaring.bats failing.bats loading.bats slips.bats suspended.bats)
