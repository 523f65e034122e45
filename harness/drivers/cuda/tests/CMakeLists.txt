if(NOT TARGET pp-cuda-headers)
  return()
endif()
add_face_test(simulator-cuda LD_LIBRARY_PATH=path_list_prepend:${drivers} cuda_uses.c)

# By file, so that only its soname is recorded and no rpath.
add_routes(cuda cuda_routes.c pp-cuda-headers -L${drivers} -l:libcuda.so.1 ${CMAKE_DL_LIBS})
add_dependencies(cuda-routes-backend pp-simulated-cuda)

add_library(greedy-driver MODULE greedy_driver.c)
target_link_libraries(greedy-driver PRIVATE pp-cuda-headers Threads::Threads)
target_link_options(greedy-driver PRIVATE LINKER:-Bsymbolic)
set_target_properties(greedy-driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/greedy)
pp_add_bats_tests(cuda.bats)
