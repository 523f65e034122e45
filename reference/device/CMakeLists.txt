include(CudaHeaders.cmake)

pkg_check_modules(LEVEL_ZERO REQUIRED IMPORTED_TARGET GLOBAL libze_loader)
target_sources(poolproof-reference PRIVATE context.c event.c level_zero.c open.c stream.c)
target_link_libraries(poolproof-reference PRIVATE PkgConfig::LEVEL_ZERO)

if(TARGET pp-cuda-headers)
  target_sources(poolproof-reference PRIVATE cuda.c cuda_library.c)
  target_link_libraries(poolproof-reference PRIVATE $<BUILD_INTERFACE:pp-cuda-headers>
    ${CMAKE_DL_LIBS})
endif()
