if(NOT TARGET pp-cuda-headers)
  return()
endif()
add_face_test(simulator-cuda LD_LIBRARY_PATH=path_list_prepend:${drivers} cuda_uses.c)
add_face_test(simulator-cuda-graphs LD_LIBRARY_PATH=path_list_prepend:${drivers} cuda_graphs.c)
if(TARGET pp-cuda-runtime)
  add_face_test(simulator-cuda-runtime LD_LIBRARY_PATH=path_list_prepend:${drivers} runtime_uses.c)
  target_link_libraries(test-simulator-cuda-runtime PRIVATE pp-cuda-runtime)
endif()

# By file, so that only its soname is recorded and no rpath.
add_routes(cuda cuda_routes.c pp-cuda-headers -L${drivers} -l:libcuda.so.1 ${CMAKE_DL_LIBS})
add_dependencies(cuda-routes-backend pp-simulated-cuda)

if(NOT POOLPROOF_SANITIZE)
  add_executable(cuda-orders cuda_orders.c)
  target_compile_options(cuda-orders PRIVATE -fsanitize=thread)
  target_link_libraries(cuda-orders PRIVATE pp-cuda-headers poolproof-probe -L${drivers}
    -l:libcuda.so.1)
  add_dependencies(cuda-orders pp-simulated-cuda)
endif()

add_library(greedy-driver MODULE greedy_driver.c)
target_link_libraries(greedy-driver PRIVATE pp-cuda-headers Threads::Threads)
target_link_options(greedy-driver PRIVATE LINKER:-Bsymbolic)
set_target_properties(greedy-driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/greedy)

# The simulator under another name, for a driver that has its name to stand on.
add_library(renamed-simulator SHARED $<TARGET_OBJECTS:pp-simulated-cuda>)
target_link_libraries(renamed-simulator PUBLIC poolproof-simulator)
target_link_options(renamed-simulator PRIVATE LINKER:-Bsymbolic)
add_library(strict-driver MODULE strict_driver.c)
target_link_libraries(strict-driver PRIVATE pp-cuda-headers -Wl,--no-as-needed renamed-simulator)
set_target_properties(strict-driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/strict)

add_executable(look-up look_up.c)
target_link_libraries(look-up PRIVATE ${CMAKE_DL_LIBS})

add_library(making-driver MODULE making_driver.c)
add_face_test(tap-cuda LD_LIBRARY_PATH=path_list_prepend:${drivers}/../tap tap_objects.c)
set_property(TEST tap-cuda APPEND PROPERTY ENVIRONMENT_MODIFICATION
  POOLPROOF_TAPPED_CUDA=set:$<TARGET_FILE:making-driver>)
pp_add_bats_tests(cuda.bats hardware.bats real_library.bats runtime.bats)
