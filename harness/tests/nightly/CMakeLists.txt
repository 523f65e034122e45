pp_add_bats_tests(html.bats slurm.bats SLOW)
