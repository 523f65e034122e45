pp_vendor_root(openmp)
if(NOT root)
  return()
endif()

# The runtimes are loaded by name, so that one program can hold both.
add_library(pp-openmp INTERFACE IMPORTED)
target_link_libraries(pp-openmp INTERFACE ${CMAKE_DL_LIBS})
if(POOLPROOF_OPENMP_ROOT)
  target_compile_definitions(pp-openmp INTERFACE
    LIBGOMP="${root}/lib/libgomp.so.1" LIBOMP="${root}/lib/libomp.so")
else()
  target_compile_definitions(pp-openmp INTERFACE LIBGOMP="libgomp.so.1" LIBOMP="libomp.so.5")
endif()

poolproof_add_backend(openmp SOURCES adapter.c LIBRARIES pp-openmp)
pp_add_fault_programs(openmp pp-openmp)
