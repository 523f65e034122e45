pkg_check_modules(REPORTS REQUIRED IMPORTED_TARGET GLOBAL jansson libxml-2.0 libdw libxxhash)

add_library(pp-reports STATIC finding.c memory.c printable.c status.c symbols.c)
# The C++ runtime is for its demangler.
target_link_libraries(pp-reports PUBLIC pp-harness PkgConfig::REPORTS PRIVATE stdc++)
