add_library(pp-loader STATIC library.c offer.c)
target_link_libraries(pp-loader PUBLIC pp-harness PRIVATE poolproof-probe pp-contract pp-text ${CMAKE_DL_LIBS})
