pp_vendor_root(cccl)
if(NOT root)
  return()
elseif(NOT TARGET pp-simulated-cuda OR NOT EXISTS ${POOLPROOF_CUDA_INCLUDE}/crt/host_config.h)
  message(STATUS "Leaving out the cccl backend: it needs the CUDA runtime's headers")
  return()
endif()
# An installed CCCL has one folder of headers, and its source tree several.
pp_vendor_header(experimental cuda/experimental/stf.cuh include/cccl cudax/include)
pp_vendor_header(standard cuda/std/version include/cccl libcudacxx/include)

add_library(pp-cuda-runtime STATIC cuda_runtime.c)
target_link_libraries(pp-cuda-runtime PUBLIC pp-cuda-headers)
# By its file and not its target, which would put the simulator on the rpath. Whichever driver the
# run has chosen answers to the same name.
target_link_options(pp-cuda-runtime INTERFACE
  "LINKER:--push-state,--no-as-needed,$<TARGET_FILE:pp-simulated-cuda>,--pop-state")
add_dependencies(pp-cuda-runtime pp-simulated-cuda)

add_library(pp-cccl INTERFACE IMPORTED)
target_include_directories(pp-cccl INTERFACE ${experimental} ${standard})
target_link_libraries(pp-cccl INTERFACE pp-cuda-runtime)

poolproof_add_backend(cccl SOURCES adapter.cpp LIBRARIES pp-cccl)
pp_add_fault_programs(cccl pp-cccl)
