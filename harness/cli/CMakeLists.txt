add_executable(poolproof check.c explore.c info.c list.c main.c options.c patient_output.c)
pkg_check_modules(TOPOLOGY REQUIRED IMPORTED_TARGET hwloc)
target_link_libraries(poolproof PRIVATE pp-runner PkgConfig::TOPOLOGY)
add_dependencies(poolproof poolproof-worker poolproof-checker reference-backend)
