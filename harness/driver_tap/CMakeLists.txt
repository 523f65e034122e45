add_library(pp-driver-choice STATIC choice.c cuda_api.c description.c level_zero_api.c)
target_link_libraries(pp-driver-choice PUBLIC pp-harness pp-driver-headers ${CMAKE_DL_LIBS})
add_dependencies(pp-driver-choice pp-drivers)

add_library(poolproof-tap SHARED record.c)
target_link_libraries(poolproof-tap PUBLIC poolproof-probe pp-harness)

# Each API's tap links its own copy.
add_library(pp-tap-forward OBJECT forward.c)
target_link_libraries(pp-tap-forward PUBLIC poolproof-tap pp-call-kind ${CMAKE_DL_LIBS})

pp_add_driver(pp-level-zero-tap tap libze_tap.so level_zero level_zero_tap.c)
target_link_libraries(pp-level-zero-tap PRIVATE pp-tap-forward)

if(TARGET pp-cuda-headers)
  pp_add_driver(pp-cuda-tap tap libcuda.so.1 cuda cuda_exports.c cuda_tap.c)
  target_link_libraries(pp-cuda-tap PRIVATE pp-tap-forward)
endif()

# All that the drivers' Lua bindings need.
add_library(pp-driver-bindings-deps INTERFACE)
target_link_libraries(pp-driver-bindings-deps INTERFACE
  pp-driver-choice poolproof-simulator poolproof-tap)
