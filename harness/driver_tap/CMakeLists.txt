add_library(pp-driver-choice STATIC choice.c cuda_api.c description.c level_zero_api.c)
target_link_libraries(pp-driver-choice PUBLIC pp-harness pp-driver-headers ${CMAKE_DL_LIBS})
add_dependencies(pp-driver-choice pp-drivers)

# All that the drivers' Lua bindings need.
add_library(pp-driver-bindings-deps INTERFACE)
target_link_libraries(pp-driver-bindings-deps INTERFACE pp-driver-choice poolproof-simulator)
