set(drivers ${PROJECT_BINARY_DIR}/lib/poolproof/simulator)

function(add_face_test name)
  pp_add_unit_test(${name} SOURCES trial.c ${ARGN}
    LIBRARIES poolproof-probe pp-trial pp-driver-choice poolproof-simulator)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION
    "LD_LIBRARY_PATH=path_list_prepend:${drivers};ZE_ENABLE_ALT_DRIVERS=set:${drivers}/libze_simulator.so")
endfunction()

add_face_test(simulator-level-zero level_zero_rig.c level_zero_uses.c level_zero_violations.c)
if(TARGET pp-cuda-headers)
  add_face_test(simulator-cuda cuda_uses.c)
endif()

poolproof_add_backend(level-zero-routes SOURCES routes.c LIBRARIES PkgConfig::LEVEL_ZERO)
if(TARGET pp-cuda-headers)
  # By file, so that only its soname is recorded and no rpath.
  poolproof_add_backend(cuda-routes SOURCES routes.c
    LIBRARIES pp-cuda-headers -L${drivers} -l:libcuda.so.1 ${CMAKE_DL_LIBS})
  add_dependencies(cuda-routes-backend pp-simulated-cuda)

  add_library(greedy-driver MODULE greedy_driver.c)
  target_link_libraries(greedy-driver PRIVATE pp-cuda-headers Threads::Threads)
  target_link_options(greedy-driver PRIVATE LINKER:-Bsymbolic)
  set_target_properties(greedy-driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/greedy)
endif()

pp_add_bats_tests(controls.bats drivers.bats)
