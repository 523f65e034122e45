pp_add_bats_tests(html.bats script.bats slurm.bats SLOW)
