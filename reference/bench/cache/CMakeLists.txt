# The peers get whatever this gives the reference.
add_compile_options(${PP_ALIGN_BRANCHES})
include_directories(../../include)

pp_add_contender(cache-reference SOURCES reference.c workloads.c LIBRARIES poolproof-reference)

pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pp_add_contender(cache-lru SOURCES lru.c workloads.c LIBRARIES PkgConfig::XXHASH)

pkg_check_modules(URCU QUIET IMPORTED_TARGET liburcu-qsbr liburcu-cds)
if(URCU_FOUND)
  pp_add_contender(cache-urcu SOURCES urcu.c workloads.c
    LIBRARIES PkgConfig::URCU PkgConfig::XXHASH)
endif()
