add_library(pp-text STATIC suggest.c)
target_link_libraries(pp-text PUBLIC pp-harness)
