# The peers get whatever this gives the reference.
add_compile_options(${PP_ALIGN_BRANCHES})

# The contenders load the simulator as a program loads any driver. Linked to it, they would have the
# probe in front of their mutexes and their heap.
add_library(pp-bench-rig OBJECT rig.c)
target_link_libraries(pp-bench-rig PUBLIC pp-contender ${CMAKE_DL_LIBS})
target_compile_definitions(pp-bench-rig PRIVATE
  PP_SIMULATOR_FOLDER="${PROJECT_BINARY_DIR}/lib/poolproof/simulator")
add_dependencies(pp-bench-rig pp-drivers)

pp_add_contender(device-reference SOURCES reference.c LIBRARIES pp-bench-rig poolproof-reference)
pp_add_contender(device-level-zero SOURCES level_zero.c
  LIBRARIES pp-bench-rig PkgConfig::LEVEL_ZERO)
if(TARGET pp-cuda-headers)
  pp_add_contender(device-cuda SOURCES cuda.c LIBRARIES pp-bench-rig pp-cuda-headers)
  target_compile_definitions(bench PRIVATE PP_HAVE_CUDA)
endif()
