poolproof_add_backend(gadgets SOURCES gadgets.c)
add_library(boxes MODULE boxes.c)
set_target_properties(boxes PROPERTIES PREFIX "")
target_include_directories(boxes SYSTEM PRIVATE
  $<TARGET_PROPERTY:PkgConfig::LUA,INTERFACE_INCLUDE_DIRECTORIES>)

pp_add_bats_tests(clauses.bats declaring.bats)
if(NOT POOLPROOF_SANITIZE)
  pp_add_bats_tests(c_modules.bats calls.bats template.bats)
endif()
