# The simulated CUDA runtime, once for each major version.
include(RuntimeLists.cmake)
pp_list_cudart(${POOLPROOF_CUDA_INCLUDE} ${lists})

foreach(major 12 13)
  # Programs ask for each symbol in the version that has the library's own name.
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports-${major}.map)
  file(CONFIGURE OUTPUT ${exports}
    CONTENT "libcudart.so.${major} { global: cuda*; __cuda*; local: *; };\n")
  pp_add_driver(pp-simulated-cudart-${major} simulator libcudart.so.${major}
    device.c error.c exports.c kernel.c memory.c properties.c registry.c stream.c transfer.c)
  target_compile_definitions(pp-simulated-cudart-${major} PRIVATE PP_CUDART_MAJOR=${major})
  pp_link_by_name(pp-simulated-cudart-${major} PRIVATE pp-simulated-cuda)
endforeach()

# For code that includes the runtime's headers, which need more of the toolkit than cuda.h does.
file(STRINGS ${POOLPROOF_CUDA_INCLUDE}/cuda.h version REGEX "^#define CUDA_VERSION ")
string(REGEX MATCH "[0-9][0-9]" major "${version}")
if(EXISTS ${POOLPROOF_CUDA_INCLUDE}/crt/host_config.h AND TARGET pp-simulated-cudart-${major})
  add_library(pp-cuda-runtime INTERFACE)
  target_link_libraries(pp-cuda-runtime INTERFACE pp-cuda-headers)
  set_target_properties(pp-cuda-runtime PROPERTIES PP_MAJOR "${major}")
  pp_link_by_name(pp-cuda-runtime INTERFACE pp-simulated-cudart-${major} pp-simulated-cuda)
endif()
