# The supervisor's half. It never links the probe or loads a backend.
add_library(pp-runner STATIC baseline.c baseline_update.c capture.c code_hashes.c crew.c discover.c
  execute.c header.c inspect.c job.c layout.c plan.c replay.c replay_token.c result.c run.c setup.c
  static_tls.c)
pkg_check_modules(ELF REQUIRED IMPORTED_TARGET libelf)
target_link_libraries(pp-runner PUBLIC pp-contract pp-driver-choice pp-protocol pp-reports pp-shm-list
  pp-text PRIVATE PkgConfig::ELF)
target_compile_definitions(pp-runner PUBLIC PP_VERSION="${PROJECT_VERSION}")

# The build tree has the same shape as an installed one.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/poolproof)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scenarios ${PROJECT_BINARY_DIR}/share/poolproof/scenarios
  SYMBOLIC)
