pp_add_unit_test(reports SOURCES cause_test.c printable_test.c symbols_test.c LIBRARIES pp-reports)
pp_add_bats_tests(faults.bats merge.bats reports.bats)
