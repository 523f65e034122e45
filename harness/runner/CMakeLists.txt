add_library(pp-protocol STATIC protocol.c)
target_link_libraries(pp-protocol PUBLIC pp-harness)

# The supervisor's half. It never links the probe or loads a backend.
add_library(pp-runner STATIC baseline.c baseline_update.c capture.c crew.c discover.c execute.c
  glob.c header.c inspect.c job.c layout.c plan.c replay.c result.c run.c setup.c token.c)
target_link_libraries(pp-runner PUBLIC pp-contract pp-driver-choice pp-protocol pp-reports pp-text)
target_compile_definitions(pp-runner PUBLIC PP_VERSION="${PROJECT_VERSION}")

# The probe comes first among the libraries, so that its functions are the ones that all others
# call. Symbols are bound at once, or each case would bind them again.
add_executable(poolproof-worker worker/describe.c worker/main.c worker/watch.c)
target_link_libraries(poolproof-worker PRIVATE poolproof-probe pp-driver-choice pp-lua pp-protocol)
target_link_options(poolproof-worker PRIVATE LINKER:-z,now)
add_dependencies(poolproof-worker pp-drivers)
set_target_properties(poolproof-worker PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/poolproof)

# The build tree has the same shape as an installed one.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/poolproof)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scenarios ${PROJECT_BINARY_DIR}/share/poolproof/scenarios
  SYMBOLIC)
