include(FunctionLists.cmake)

set(lists ${CMAKE_CURRENT_BINARY_DIR}/lists)

# Newer headers let the simulator offer more, so those that scripts/vendors fetches come first.
set(POOLPROOF_LEVEL_ZERO_INCLUDE "" CACHE PATH
  "A folder with level_zero/ze_ddi.h for the simulator and the tap, in place of the default")
file(GLOB fetched CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/.tools/level-zero/include/level_zero/ze_ddi.h)
if(POOLPROOF_LEVEL_ZERO_INCLUDE)
  set(level_zero_include ${POOLPROOF_LEVEL_ZERO_INCLUDE})
elseif(fetched)
  set(level_zero_include ${PROJECT_SOURCE_DIR}/.tools/level-zero/include)
else()
  find_path(level_zero_include level_zero/ze_ddi.h HINTS ${LEVEL_ZERO_INCLUDE_DIRS} NO_CACHE REQUIRED)
endif()
pp_list_level_zero_tables(${level_zero_include} ${lists})

# Level Zero's headers without its loader, and the lists of both APIs' functions.
add_library(pp-driver-headers INTERFACE)
target_include_directories(pp-driver-headers SYSTEM INTERFACE ${level_zero_include} ${lists})
if(TARGET pp-cuda-headers)
  pp_list_cuda_functions(${POOLPROOF_CUDA_INCLUDE}/cuda.h ${lists})
  target_link_libraries(pp-driver-headers INTERFACE pp-cuda-headers)
endif()

add_library(pp-call-kind STATIC model/call_kind.c)
target_link_libraries(pp-call-kind PUBLIC pp-harness)

add_library(poolproof-simulator SHARED model/call.c model/command.c model/completion.c model/host_function.c model/memory.c
  model/object.c model/stream.c)
target_link_libraries(poolproof-simulator PUBLIC poolproof-probe pp-call-kind)
target_compile_options(poolproof-simulator PRIVATE -fno-semantic-interposition)
target_link_options(poolproof-simulator PRIVATE LINKER:-Bsymbolic-functions)

# pp_add_driver(TARGET FOLDER FILE EXPORTS source...) builds lib/poolproof/FOLDER/FILE. Nothing may
# link to it: that folder must stay off every rpath, so that it never stands in by accident.
function(pp_add_driver target folder file exports)
  add_library(${target} MODULE ${ARGN})
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${file}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/poolproof/${folder})
  set(exports ${PROJECT_SOURCE_DIR}/harness/drivers/${exports}/simulated/exports.map)
  target_link_options(${target} PRIVATE LINKER:-soname,${file} LINKER:-Bsymbolic LINKER:-z,nodelete
    LINKER:--version-script,${exports})
  target_link_libraries(${target} PRIVATE pp-driver-headers)
  # The drivers' headers declare one version of each function; these libraries define several.
  target_compile_options(${target} PRIVATE -Wno-missing-prototypes)
  add_dependencies(pp-drivers ${target})
endfunction()
add_custom_target(pp-drivers)

pp_add_driver(pp-simulated-level-zero simulator libze_simulator.so level_zero
  level_zero/simulated/device.c level_zero/simulated/event.c level_zero/simulated/list.c level_zero/simulated/memory.c level_zero/simulated/module.c
  level_zero/simulated/tables.c)
target_link_libraries(pp-simulated-level-zero PRIVATE poolproof-simulator)

if(TARGET pp-cuda-headers)
  pp_add_driver(pp-simulated-cuda simulator libcuda.so.1 cuda cuda/simulated/context.c cuda/simulated/device.c
    cuda/simulated/event.c cuda/simulated/exports.c cuda/simulated/green.c cuda/simulated/launch.c cuda/simulated/memory.c cuda/simulated/stream.c)
  target_link_libraries(pp-simulated-cuda PRIVATE poolproof-simulator ${lists}/cuda_per_thread.ld)
endif()

add_library(pp-driver-choice STATIC choice.c cuda/cuda_api.c description.c level_zero/level_zero_api.c)
target_link_libraries(pp-driver-choice PUBLIC pp-harness pp-driver-headers ${CMAKE_DL_LIBS})
add_dependencies(pp-driver-choice pp-drivers)

add_library(poolproof-tap SHARED tap/record.c)
target_link_libraries(poolproof-tap PUBLIC poolproof-probe pp-harness)

# Each API's tap links its own copy.
add_library(pp-tap-forward OBJECT tap/forward.c)
target_link_libraries(pp-tap-forward PUBLIC poolproof-tap pp-call-kind ${CMAKE_DL_LIBS})

pp_add_driver(pp-level-zero-tap tap libze_tap.so level_zero level_zero/level_zero_tap.c)
target_link_libraries(pp-level-zero-tap PRIVATE pp-tap-forward)

if(TARGET pp-cuda-headers)
  pp_add_driver(pp-cuda-tap tap libcuda.so.1 cuda cuda/cuda_exports.c cuda/cuda_tap.c)
  target_link_libraries(pp-cuda-tap PRIVATE pp-tap-forward)
endif()

# All that the drivers' Lua bindings need.
add_library(pp-driver-bindings-deps INTERFACE)
target_link_libraries(pp-driver-bindings-deps INTERFACE
  pp-driver-choice poolproof-simulator poolproof-tap)
