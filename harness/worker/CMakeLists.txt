add_library(pp-protocol STATIC protocol.c)
target_link_libraries(pp-protocol PUBLIC pp-harness)
add_library(pp-watch STATIC watch.c)
target_link_libraries(pp-watch PUBLIC poolproof-probe)

# The probe comes first among the libraries, so that its functions are the ones that all others
# call. Symbols are bound at once, or each case would bind them again.
add_executable(poolproof-worker afresh.c describe.c main.c precedence.c)
target_compile_definitions(poolproof-worker PRIVATE
  PP_PROBE_NAME="$<TARGET_SONAME_FILE_NAME:poolproof-probe>")
target_link_libraries(poolproof-worker PRIVATE poolproof-probe pp-driver-choice pp-lua pp-model
  pp-protocol pp-watch)
target_link_options(poolproof-worker PRIVATE LINKER:-z,now)
add_dependencies(poolproof-worker pp-drivers)
set_target_properties(poolproof-worker PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/poolproof)
