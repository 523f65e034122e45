pp_add_bats_tests(draw.bats edits.bats mechanical.bats named.bats verdicts.bats)
pp_add_bats_tests(score.bats SLOW)
# It builds in this folder, and keeps every processor busy.
set_tests_properties(mutants/score PROPERTIES RUN_SERIAL ON TIMEOUT 1200)
