include(CudaHeaders.cmake)

target_sources(poolproof-reference PRIVATE context.c event.c open.c stream.c)

if(TARGET PkgConfig::LEVEL_ZERO)
  target_sources(poolproof-reference PRIVATE level_zero.c)
  target_compile_definitions(poolproof-reference PRIVATE PP_HAVE_LEVEL_ZERO)
  target_link_libraries(poolproof-reference PRIVATE PkgConfig::LEVEL_ZERO)
endif()

if(TARGET pp-cuda-headers)
  target_sources(poolproof-reference PRIVATE cuda.c cuda_library.c)
  target_link_libraries(poolproof-reference PRIVATE $<BUILD_INTERFACE:pp-cuda-headers>
    ${CMAKE_DL_LIBS})
endif()
