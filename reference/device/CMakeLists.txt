include(CheckCSourceCompiles)
include(CudaHeaders.cmake)

pkg_check_modules(LEVEL_ZERO REQUIRED IMPORTED_TARGET GLOBAL libze_loader)
target_sources(poolproof-reference PRIVATE context.c event.c level_zero.c stream.c)
target_link_libraries(poolproof-reference PRIVATE PkgConfig::LEVEL_ZERO)

set(CMAKE_REQUIRED_INCLUDES ${LEVEL_ZERO_INCLUDE_DIRS})
check_c_source_compiles("#include <level_zero/ze_api.h>
  int main(void) { return ZE_COMMAND_QUEUE_FLAG_IN_ORDER + ZE_API_VERSION_1_7; }"
  PP_HAVE_IN_ORDER_LISTS)
if(PP_HAVE_IN_ORDER_LISTS)
  target_compile_definitions(poolproof-reference PRIVATE PP_HAVE_IN_ORDER_LISTS)
endif()

if(TARGET pp-cuda-headers)
  target_sources(poolproof-reference PRIVATE cuda.c cuda_library.c)
  target_link_libraries(poolproof-reference PRIVATE $<BUILD_INTERFACE:pp-cuda-headers>
    ${CMAKE_DL_LIBS})
endif()
