add_library(pp-text STATIC name_hash.c suggest.c)
target_link_libraries(pp-text PUBLIC pp-harness)
