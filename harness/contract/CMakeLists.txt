pkg_search_module(LUA REQUIRED IMPORTED_TARGET GLOBAL lua5.4 lua-5.4 lua>=5.4)

add_library(pp-contract STATIC component.c contract.c)
target_link_libraries(pp-contract PUBLIC pp-harness PRIVATE pp-text PkgConfig::LUA)
