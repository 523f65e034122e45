pkg_check_modules(ELF REQUIRED IMPORTED_TARGET GLOBAL libelf)

add_library(pp-explore STATIC
  command.c executable.c explore.c fairness.c input.c portfolio.c readings.c program.c search.c
  shrink.c schedule_token.c)
target_link_libraries(pp-explore PUBLIC pp-harness PRIVATE pp-reports pp-shm-list PkgConfig::ELF)
target_compile_definitions(pp-explore PRIVATE
  PP_PROBE_FROM_PROGRAMS="../lib/libpoolproof-probe.so")
