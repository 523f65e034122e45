pkg_check_modules(REPORTS REQUIRED IMPORTED_TARGET GLOBAL glib-2.0 jansson libxml-2.0 libdw libelf
  libxxhash)

add_library(pp-reports STATIC cause.c compare.c console.c faults.c finding.c folder.c frame.c
  journal.c junit.c memory.c merge.c printable.c publish.c record.c record_read.c status.c symbols.c
  verdict.c)
# The C++ runtime is for its demangler.
target_link_libraries(pp-reports PUBLIC pp-harness PkgConfig::REPORTS PRIVATE pp-text stdc++)

add_subdirectory(html)
