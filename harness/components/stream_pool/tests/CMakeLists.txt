# The reference's own API, on the simulator.
set(drivers ${PROJECT_BINARY_DIR}/lib/poolproof/simulator)
pp_add_unit_test(stream_pool SOURCES registry.c
  LIBRARIES poolproof-reference poolproof-simulator PkgConfig::LEVEL_ZERO
    $<TARGET_NAME_IF_EXISTS:pp-cuda-headers>)
add_dependencies(test-stream_pool pp-drivers)
set_tests_properties(stream_pool PROPERTIES
  ENVIRONMENT "LD_LIBRARY_PATH=${drivers};ZE_ENABLE_ALT_DRIVERS=${drivers}/libze_simulator.so")

poolproof_add_backend(fixed-streams SOURCES fixed_streams.c LIBRARIES poolproof-reference)
pp_add_bats_tests(binding.bats)
