# Finds the CUDA Toolkit's cuda.h and, only if there is one, defines the target pp-cuda-headers.
# Nothing is linked: the driver is opened at run time.
include_guard(GLOBAL)

option(POOLPROOF_CUDA "Build the CUDA parts if the toolkit's headers are found" ON)
if(NOT POOLPROOF_CUDA)
  message(STATUS "Building without CUDA, as POOLPROOF_CUDA is off")
  return()
endif()

# Looks in each of the toolkit's usual folders, and then in the system's, passing over old toolkits.
function(pp_find_cuda_header result)
  set(${result} POOLPROOF_CUDA_INCLUDE-NOTFOUND PARENT_SCOPE)
  foreach(root ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH}
      /usr/local/cuda /opt/cuda ${PROJECT_SOURCE_DIR}/.tools/cuda "")
    set(where "")
    if(root)
      set(where PATHS ${root} NO_DEFAULT_PATH)
    endif()
    set(folder folder-NOTFOUND)
    find_path(folder cuda.h ${where} NO_CACHE
      PATH_SUFFIXES include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include targets/sbsa-linux/include
        targets/x86_64-linux/include)
    if(folder)
      file(STRINGS ${folder}/cuda.h version
        REGEX "^#define CUDA_VERSION (1[2-9]|[2-9][0-9])[0-9][0-9][0-9]")
      if(version)
        set(${result} ${folder} PARENT_SCOPE)
        return()
      endif()
    endif()
  endforeach()
endfunction()

set(cuda_include ${POOLPROOF_CUDA_INCLUDE})
if(NOT cuda_include)
  pp_find_cuda_header(cuda_include)
endif()
set(POOLPROOF_CUDA_INCLUDE ${cuda_include} CACHE PATH
  "The folder that holds cuda.h, from CUDA Toolkit 12 or later")
if(NOT POOLPROOF_CUDA_INCLUDE)
  set_property(CACHE POOLPROOF_CUDA_INCLUDE PROPERTY VALUE ${cuda_include})
endif()

if(NOT POOLPROOF_CUDA_INCLUDE)
  message(STATUS "Building without CUDA: no cuda.h of toolkit 12 or later (POOLPROOF_CUDA_INCLUDE)")
elseif(NOT EXISTS ${POOLPROOF_CUDA_INCLUDE}/cuda.h)
  message(FATAL_ERROR "POOLPROOF_CUDA_INCLUDE is ${POOLPROOF_CUDA_INCLUDE}, which has no cuda.h")
else()
  add_library(pp-cuda-headers INTERFACE IMPORTED GLOBAL)
  target_include_directories(pp-cuda-headers INTERFACE ${POOLPROOF_CUDA_INCLUDE})
  target_compile_definitions(pp-cuda-headers INTERFACE PP_HAVE_CUDA)
endif()
