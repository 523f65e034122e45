# Finds the CUDA Toolkit's cuda.h and, only if there is one, defines the target pp-cuda-headers.
# Nothing is linked: the driver is opened at run time.
include_guard(GLOBAL)

option(POOLPROOF_CUDA "Build the CUDA parts if the toolkit's headers are found" ON)
if(NOT POOLPROOF_CUDA)
  message(STATUS "Building without CUDA, as POOLPROOF_CUDA is off")
  return()
endif()

function(pp_check_cuda_header result folder)
  file(STRINGS ${folder}/cuda.h version REGEX "^#define CUDA_VERSION (1[2-9]|[2-9][0-9])[0-9][0-9][0-9]")
  if(NOT version)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_path(POOLPROOF_CUDA_INCLUDE cuda.h
  HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH
    /usr/local/cuda /opt/cuda ${PROJECT_SOURCE_DIR}/.tools/cuda
  PATH_SUFFIXES include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include targets/sbsa-linux/include
    targets/x86_64-linux/include
  VALIDATOR pp_check_cuda_header
  DOC "The folder that holds cuda.h, from CUDA Toolkit 12 or later")

if(NOT POOLPROOF_CUDA_INCLUDE)
  message(STATUS "Building without CUDA: no cuda.h of toolkit 12 or later (POOLPROOF_CUDA_INCLUDE)")
elseif(NOT EXISTS ${POOLPROOF_CUDA_INCLUDE}/cuda.h)
  message(FATAL_ERROR "POOLPROOF_CUDA_INCLUDE is ${POOLPROOF_CUDA_INCLUDE}, which has no cuda.h")
else()
  add_library(pp-cuda-headers INTERFACE IMPORTED GLOBAL)
  target_include_directories(pp-cuda-headers INTERFACE ${POOLPROOF_CUDA_INCLUDE})
  target_compile_definitions(pp-cuda-headers INTERFACE PP_HAVE_CUDA)
endif()
