pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET GLOBAL hwloc>=2.4)

target_sources(poolproof-reference PRIVATE loop.c machine.c pool.c quota.c task.c visit.c waiting.c)
target_link_libraries(poolproof-reference PRIVATE PkgConfig::HWLOC)
# A loop over small items is a few instructions long, and slower if they straddle a 32-byte boundary.
target_compile_options(poolproof-reference PRIVATE -falign-loops=32)
