# The reference's own API, on the simulator.
set(drivers ${PROJECT_BINARY_DIR}/lib/poolproof/simulator)
set(environment LD_LIBRARY_PATH=${drivers} ZE_ENABLE_ALT_DRIVERS=${drivers}/libze_simulator.so)
pp_add_unit_test(event_pool SOURCES device.c queues.c rig.c
  LIBRARIES poolproof-reference poolproof-simulator $<TARGET_NAME_IF_EXISTS:pp-cuda-headers>)
add_dependencies(test-event_pool pp-drivers)
set_tests_properties(event_pool PROPERTIES ENVIRONMENT "${environment}")

pp_add_bats_tests(binding.bats)
pp_add_bats_tests(limits.bats SLOW)
