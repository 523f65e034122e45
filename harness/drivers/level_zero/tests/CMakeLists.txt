add_face_test(simulator-level-zero ZE_ENABLE_ALT_DRIVERS=set:${drivers}/libze_simulator.so
  level_zero_rig.c level_zero_uses.c level_zero_violations.c)
add_face_test(tap-level-zero ZE_ENABLE_ALT_DRIVERS=set:${drivers}/../tap/libze_tap.so
  level_zero_rig.c level_zero_tapped.c)
set_property(TEST tap-level-zero APPEND PROPERTY ENVIRONMENT_MODIFICATION
  POOLPROOF_TAPPED_LEVEL_ZERO=set:${drivers}/libze_simulator.so
  ZE_ENABLE_LOADER_DRIVER_DDI_PATH=set:0)
add_routes(level-zero level_zero_routes.c PkgConfig::LEVEL_ZERO)
pp_add_bats_tests(level_zero.bats)
