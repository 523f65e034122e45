# The peers get whatever this gives the reference.
add_compile_options(${PP_ALIGN_BRANCHES})

pp_add_contender(cache-reference SOURCES reference.c keys.c LIBRARIES poolproof-reference)

pkg_check_modules(URCU QUIET IMPORTED_TARGET liburcu-qsbr liburcu-cds libxxhash)
if(URCU_FOUND)
  pp_add_contender(cache-urcu SOURCES urcu.c keys.c LIBRARIES PkgConfig::URCU)
endif()

if(TBB_FOUND)
  pp_add_contender(cache-tbb SOURCES tbb.cpp keys.c LIBRARIES PkgConfig::TBB)
endif()
