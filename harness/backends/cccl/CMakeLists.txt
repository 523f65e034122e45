pp_vendor_root(cccl)
if(NOT root)
  return()
elseif(NOT TARGET pp-cuda-runtime)
  message(STATUS "Leaving out the cccl backend: it needs the CUDA runtime's headers")
  return()
endif()
# An installed CCCL has one folder of headers, and its source tree several.
pp_vendor_header(experimental cuda/experimental/stf.cuh include/cccl cudax/include)
pp_vendor_header(standard cuda/std/version include/cccl libcudacxx/include)

add_library(pp-cccl INTERFACE IMPORTED)
target_include_directories(pp-cccl INTERFACE ${experimental} ${standard})
target_link_libraries(pp-cccl INTERFACE pp-cuda-runtime)

poolproof_add_backend(cccl SOURCES adapter.cpp LIBRARIES pp-cccl)
pp_add_fault_programs(cccl pp-cccl)
