# What holds for every driver API is tested here, and the rest in each API's folder.
set(shared ${CMAKE_CURRENT_SOURCE_DIR})
set(drivers ${PROJECT_BINARY_DIR}/lib/poolproof/simulator)
include_directories(.)

# add_face_test(NAME ENVIRONMENT source...): ENVIRONMENT is the change that leads to the simulator.
function(add_face_test name environment)
  pp_add_unit_test(${name} SOURCES ${shared}/trial.c ${ARGN}
    LIBRARIES poolproof-probe pp-trial pp-driver-choice poolproof-simulator)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION ${environment})
endfunction()

# add_routes(API SOURCE library...) builds the backend API-routes: see routes.h.
function(add_routes name source)
  poolproof_add_backend(${name}-routes SOURCES ${shared}/routes.c ${source} LIBRARIES ${ARGN})
  target_compile_definitions(${name}-routes-backend PRIVATE CAPABILITY="stream_pool.${api}")
endfunction()

get_directory_property(apis DIRECTORY ../../drivers DEFINITION apis)
foreach(api ${apis})
  add_subdirectory(../../drivers/${api}/tests ${api})
endforeach()
pp_add_bats_tests(controls.bats drivers.bats)
