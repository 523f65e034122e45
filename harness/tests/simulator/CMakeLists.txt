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
