# The worker of `poolproof check`. Each file uses only those before it.
pkg_check_modules(CHECKER REQUIRED IMPORTED_TARGET glib-2.0 jansson libelf)
add_executable(poolproof-checker test.c gtest.c ctest.c executable.c input.c undo.c
  server.c program.c growth.c phases.c main.c)
target_link_libraries(poolproof-checker PRIVATE poolproof-probe pp-trial pp-protocol pp-watch
  pp-driver-choice pp-shm-list pp-text PkgConfig::CHECKER)
set_target_properties(poolproof-checker PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/poolproof)
