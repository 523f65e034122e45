pp_add_unit_test(properties SOURCES affinity.c escaping.c filters.c journal.c property.c tokens.c
  LIBRARIES poolproof-reference pp-explore pp-runner PkgConfig::HWLOC)
target_include_directories(test-properties PRIVATE ${PROJECT_SOURCE_DIR}/reference)
