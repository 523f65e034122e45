add_face_test(simulator-level-zero ZE_ENABLE_ALT_DRIVERS=set:${drivers}/libze_simulator.so
  level_zero_rig.c level_zero_uses.c level_zero_violations.c)
add_routes(level-zero level_zero_routes.c PkgConfig::LEVEL_ZERO)
pp_add_bats_tests(level_zero.bats)
