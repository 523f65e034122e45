add_library(pp-loader STATIC dependencies.c library.c likeness.c offer.c own_api.c signature.c
  twin.c)
target_include_directories(pp-loader SYSTEM PRIVATE
  $<TARGET_PROPERTY:PkgConfig::REPORTS,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(pp-loader PUBLIC pp-harness PRIVATE poolproof-probe pp-contract pp-driver-choice
  pp-text ${CMAKE_DL_LIBS})
