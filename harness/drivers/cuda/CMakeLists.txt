target_sources(pp-driver-choice PRIVATE cuda_descriptor.c)
if(NOT TARGET pp-cuda-headers)
  return()
endif()

include(FunctionLists.cmake)
include(VersionLists.cmake)
pp_list_cuda_versions(${POOLPROOF_CUDA_INCLUDE} ${lists} versioned)
pp_list_cuda_functions(${POOLPROOF_CUDA_INCLUDE}/cuda.h ${lists} ${versioned})
pp_list_other_cuda_exports(${CMAKE_CURRENT_SOURCE_DIR}/driver_exports.txt ${lists})
target_link_libraries(pp-driver-headers INTERFACE pp-cuda-headers)

target_sources(pp-driver-choice PRIVATE cuda_api.c)
target_sources(pp-lua PRIVATE cuda_functions.c cuda_lua.c)
pp_add_driver(pp-cuda-tap tap libcuda.so.1 cuda_exports.c cuda_tap.c)
pp_add_driver(pp-simulated-cuda simulator libcuda.so.1 simulated/capture.c simulated/context.c
  simulated/device.c simulated/event.c simulated/exports.c simulated/graph.c simulated/green.c
  simulated/launch.c simulated/memory.c simulated/memory_pool.c simulated/module.c
  simulated/fat_binary.c simulated/stream.c simulated/transfer.c simulated/user_object.c)
add_subdirectory(runtime)
