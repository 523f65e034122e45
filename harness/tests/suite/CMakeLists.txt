pp_add_bats_tests(contract.bats examples.bats reference_events.bats)

add_test(NAME reference-conforms
  COMMAND ${BATS} --print-output-on-failure ${CMAKE_CURRENT_SOURCE_DIR}/reference.bats)
set_tests_properties(reference-conforms PROPERTIES LABELS suite TIMEOUT 900 RUN_SERIAL ON
  ENVIRONMENT "POOLPROOF_BUILD=${PROJECT_BINARY_DIR};POOLPROOF_SANITIZE=${POOLPROOF_SANITIZE}")
