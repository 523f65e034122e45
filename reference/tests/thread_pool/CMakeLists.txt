pp_add_unit_test(thread-pool SOURCES loops.c options.c tasks.c LIBRARIES poolproof-reference)

# These reach inside the library, to show it machines that are not this one.
pp_add_unit_test(thread-pool-machines SOURCES affinity.c quota.c
  LIBRARIES poolproof-reference PkgConfig::HWLOC)
target_include_directories(test-thread-pool-machines PRIVATE ${PROJECT_SOURCE_DIR}/reference)
