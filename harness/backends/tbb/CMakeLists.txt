pp_vendor_root(tbb)
if(NOT root)
  return()
elseif(NOT POOLPROOF_TBB_ROOT)
  set(root /usr) # scripts/vendors installs Debian's package
endif()
pp_vendor_header(headers oneapi/tbb.h)
pp_vendor_library(library tbb)

add_library(pp-tbb INTERFACE IMPORTED)
target_include_directories(pp-tbb INTERFACE ${headers})
target_link_libraries(pp-tbb INTERFACE ${library})
target_compile_definitions(pp-tbb INTERFACE TBB_PREVIEW_CONCURRENT_LRU_CACHE=1)

poolproof_add_backend(tbb SOURCES adapter.cpp cache.cpp thread_pool.cpp LIBRARIES pp-tbb)
pp_add_fault_programs(tbb pp-tbb)
