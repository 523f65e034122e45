add_library(pp-text STATIC name_hash.c suggest.c)
target_link_libraries(pp-text PUBLIC pp-harness)
pkg_check_modules(XXHASH REQUIRED libxxhash)
target_include_directories(pp-text SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})
