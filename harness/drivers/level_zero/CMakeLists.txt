target_sources(pp-driver-choice PRIVATE level_zero_descriptor.c)
if(NOT TARGET PkgConfig::LEVEL_ZERO)
  return()
endif()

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

include(FunctionLists.cmake)
pp_list_level_zero_tables(${level_zero_include} ${lists})
target_include_directories(pp-driver-headers SYSTEM INTERFACE ${level_zero_include})

target_sources(pp-driver-choice PRIVATE level_zero_api.c)
target_compile_definitions(pp-driver-choice PRIVATE PP_HAVE_LEVEL_ZERO)
target_sources(pp-lua PRIVATE level_zero_functions.c level_zero_lua.c)
pp_add_driver(pp-level-zero-tap tap libze_tap.so level_zero_tap.c)
pp_add_driver(pp-simulated-level-zero simulator libze_simulator.so simulated/device.c
  simulated/event.c simulated/list.c simulated/memory.c simulated/module.c simulated/tables.c)
