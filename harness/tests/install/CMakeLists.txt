# These are built here too, so that they meet the same warnings and linters as the rest.
add_subdirectory(../../backends/template template)
add_executable(reference-user user.c)
target_link_libraries(reference-user PRIVATE poolproof-reference)

if(NOT POOLPROOF_SANITIZE)
  pp_add_bats_tests(instrument.bats tree.bats twin.bats requirements.bats)
  pp_add_bats_tests(package.bats packed.bats SLOW)
endif()
