# The driver APIs, each a folder here. Cases run in this order.
set(apis cuda level_zero)

set(lists ${CMAKE_CURRENT_BINARY_DIR}/lists)
list(LENGTH apis count)
list(TRANSFORM apis REPLACE ".+" "PP_DRIVER_API(\\0)\n" OUTPUT_VARIABLE lines)
string(CONCAT lines ${lines})
file(CONFIGURE OUTPUT ${lists}/driver_apis.inc CONTENT "${lines}")
file(CONFIGURE OUTPUT ${lists}/driver_api_count.h CONTENT "#define PP_DRIVER_APIS ${count}\n")

# Every fork copies each of a library's mappings, of which separate code makes two more.
add_link_options(LINKER:-z,noseparate-code)

# The APIs' headers without their libraries, and the lists of their functions.
add_library(pp-driver-headers INTERFACE)
target_include_directories(pp-driver-headers SYSTEM INTERFACE ${lists})

# The table of APIs and the choice of drivers: all that the supervisor needs.
add_library(pp-driver-choice STATIC apis.c choice.c descriptor.c)
target_link_libraries(pp-driver-choice PUBLIC pp-harness pp-driver-headers ${CMAKE_DL_LIBS})
add_custom_target(pp-drivers)
add_dependencies(pp-driver-choice pp-drivers)

add_library(pp-call-kind STATIC model/call_kind.c)
target_link_libraries(pp-call-kind PUBLIC pp-harness)

add_library(poolproof-simulator SHARED model/call.c model/capture.c model/command.c
  model/completion.c model/graph.c model/hardware.c model/host_function.c model/memory.c
  model/model.c model/news.c model/object.c model/outage.c model/references.c model/stream.c
  model/timeline.c model/user_object.c)
target_link_libraries(poolproof-simulator PUBLIC poolproof-probe pp-call-kind)
target_compile_options(poolproof-simulator PRIVATE -fno-semantic-interposition)
target_link_options(poolproof-simulator PRIVATE LINKER:-Bsymbolic-functions)

add_library(poolproof-tap SHARED tap/record.c)
target_link_libraries(poolproof-tap PUBLIC poolproof-probe pp-harness)

# Each API's tap links its own copy.
add_library(pp-tap-forward OBJECT tap/forward.c)
target_link_libraries(pp-tap-forward PUBLIC poolproof-tap pp-call-kind ${CMAKE_DL_LIBS})

target_sources(pp-lua PRIVATE
  lua/driver.c lua/driver_calls.c lua/driver_capture.c lua/driver_objects.c lua/face.c
  lua/simulator.c)
target_link_libraries(pp-lua PUBLIC pp-driver-choice poolproof-simulator poolproof-tap)

# pp_add_driver(TARGET simulator|tap FILE source...) builds lib/poolproof/{simulator,tap}/FILE, which
# exports what the API's exports.map says, or else the file that `exports` names. Link to it only with
# pp_link_by_name: that folder must stay off every rpath, so that it never stands in by accident.
function(pp_add_driver target folder file)
  if(NOT exports)
    set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  endif()
  add_library(${target} MODULE ${ARGN})
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${file}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/poolproof/${folder})
  target_link_options(${target} PRIVATE LINKER:-soname,${file} LINKER:-Bsymbolic LINKER:-z,nodelete
    LINKER:--version-script,${exports})
  # A checked program has these loaded whether it uses them or not, and the start-up files' empty
  # destructors would cost each of its trials three page faults.
  if(folder STREQUAL simulator)
    target_link_options(${target} PRIVATE -nostartfiles)
  endif()
  target_link_libraries(${target} PRIVATE pp-driver-headers
    $<IF:$<STREQUAL:${folder},tap>,pp-tap-forward,poolproof-simulator>)
  # The drivers' headers declare one version of each function; these libraries define several.
  target_compile_options(${target} PRIVATE -Wno-missing-prototypes)
  add_dependencies(pp-drivers ${target})
endfunction()

# pp_link_by_name(TARGET PRIVATE|INTERFACE DRIVER...) records only the drivers' names, which whatever
# the run has chosen answers to.
function(pp_link_by_name target scope)
  foreach(driver ${ARGN})
    target_link_options(${target} ${scope}
      "LINKER:--push-state,--no-as-needed,$<TARGET_FILE:${driver}>,--pop-state")
    add_dependencies(${target} ${driver})
  endforeach()
endfunction()

foreach(api ${apis})
  add_subdirectory(${api})
endforeach()
