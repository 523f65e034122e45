pp_add_unit_test(reports SOURCES printable_test.c symbols_test.c LIBRARIES pp-reports)
pp_add_bats_tests(merge.bats reports.bats)
