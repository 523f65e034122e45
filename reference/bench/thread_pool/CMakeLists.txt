# The peers get the alignment that the reference gives its own loop over items.
add_compile_options(-falign-loops=32 ${PP_ALIGN_BRANCHES})

add_library(pp-pool-workloads OBJECT workloads.c)
target_link_libraries(pp-pool-workloads PUBLIC pp-contender m)

pp_add_contender(pool-reference SOURCES reference.c LIBRARIES pp-pool-workloads poolproof-reference)

find_library(pthreadpool_library pthreadpool NO_CACHE)
if(pthreadpool_library)
  pp_add_contender(pool-pthreadpool SOURCES pthreadpool.c
    LIBRARIES pp-pool-workloads ${pthreadpool_library})
endif()

if(TBB_FOUND)
  pp_add_contender(pool-tbb SOURCES tbb.cpp LIBRARIES pp-pool-workloads PkgConfig::TBB)
endif()

find_package(OpenMP QUIET COMPONENTS C)
if(OpenMP_C_FOUND)
  pp_add_contender(pool-openmp SOURCES openmp.c LIBRARIES pp-pool-workloads OpenMP::OpenMP_C)
endif()

# LLVM's run-time also has the entry points that gcc's code calls.
find_library(libomp_library libomp.so.5 NO_CACHE)
if(OpenMP_C_FOUND AND libomp_library)
  pp_add_contender(pool-libomp SOURCES openmp.c LIBRARIES pp-pool-workloads ${libomp_library})
  target_compile_options(bench-pool-libomp PRIVATE ${OpenMP_C_FLAGS})
endif()

pkg_check_modules(EIGEN QUIET IMPORTED_TARGET eigen3)
if(EIGEN_FOUND)
  pp_add_contender(pool-eigen SOURCES eigen.cpp LIBRARIES pp-pool-workloads PkgConfig::EIGEN)
  target_compile_definitions(bench-pool-eigen PRIVATE EIGEN_USE_THREADS NDEBUG)
endif()
