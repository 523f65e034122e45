cmake_policy(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/PoolproofInstrument.cmake)

# poolproof_add_backend(NAME SOURCES file... [LIBRARIES target...] [INSTRUMENT target...])
#
# Builds the plug-in NAME.so as the target NAME-backend. INSTRUMENT names static or object libraries
# of this build that hold the code under test; they are linked like LIBRARIES.
#
# Beside it goes the twin NAME.instrumented.so, as the target NAME-twin, which explored
# cases use. It is SOURCES and the INSTRUMENT libraries' sources, compiled so that the scheduler sees
# their memory accesses. It takes whatever either target is given later, too.
function(poolproof_add_backend name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;INSTRUMENT")
  set(plugin ${name}-backend)
  set(twin ${name}-twin)
  add_library(${plugin} MODULE ${arg_SOURCES})
  set(archives "")
  foreach(library ${arg_INSTRUMENT})
    get_target_property(type ${library} TYPE)
    if(type STREQUAL "OBJECT_LIBRARY")
      # Linked directly, its plain objects would follow it into the twin.
      if(NOT TARGET ${name}-objects)
        add_library(${name}-objects INTERFACE)
      endif()
      target_link_libraries(${name}-objects INTERFACE ${library})
      target_sources(${plugin} PRIVATE $<TARGET_OBJECTS:${library}>)
      set(library ${name}-objects)
    elseif(NOT type STREQUAL "INTERFACE_LIBRARY")
      list(APPEND archives ${library})
    endif()
    target_link_libraries(${plugin} PRIVATE ${library})
  endforeach()
  target_link_libraries(${plugin} PRIVATE Poolproof::backend ${arg_LIBRARIES})
  target_link_options(${plugin} PRIVATE LINKER:--exclude-libs,ALL)
  _poolproof_name_plugin(${plugin} ${name})
  # A sanitizer build has no scheduler.
  if(POOLPROOF_SANITIZE)
    return()
  endif()

  add_library(${twin} MODULE)
  _poolproof_name_plugin(${twin} ${name}.instrumented)
  _poolproof_instrument(${twin} ${plugin})
  # As a group, so that in any order they find each other before they find the plain libraries.
  set(group "")
  foreach(library ${archives})
    poolproof_instrumented_library(${library} instrumented)
    list(APPEND group ${instrumented})
  endforeach()
  if(group)
    target_link_libraries(${twin} PRIVATE -Wl,--start-group ${group} -Wl,--end-group)
  endif()
  # The plain libraries come last, for what they depend on: their twins have defined all the rest.
  target_link_libraries(${twin} PRIVATE Poolproof::probe
    $<TARGET_GENEX_EVAL:${plugin},$<TARGET_PROPERTY:${plugin},LINK_LIBRARIES>>)
  target_link_options(${twin} PRIVATE $<TARGET_PROPERTY:${plugin},LINK_OPTIONS>)
  target_link_directories(${twin} PRIVATE $<TARGET_PROPERTY:${plugin},LINK_DIRECTORIES>)
  _poolproof_pair(${plugin} ${twin})
endfunction()

function(_poolproof_name_plugin target file_name)
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME ${file_name} C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
endfunction()

# Builds TWIN before PLUGIN, and gives each a mark by which the loader knows that they belong
# together. The plug-in's holds the twin's build id, which stripping and installing leave alone.
function(_poolproof_pair plugin twin)
  set(marks ${CMAKE_CURRENT_BINARY_DIR}/poolproof-marks)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/PoolproofMark.cmake)
  set(ending cpp)
  if(CMAKE_C_COMPILER_LOADED)
    set(ending c)
  endif()
  set(MARK ${marks}/twin.${ending})
  set(TWIN "")
  include(${script})
  target_sources(${twin} PRIVATE ${MARK})
  target_link_options(${twin} PRIVATE LINKER:--build-id=sha1)

  set(mark ${marks}/${plugin}-$<CONFIG>.${ending})
  add_custom_command(OUTPUT ${mark} DEPENDS ${twin} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DMARK=${mark} -DTWIN=$<TARGET_FILE:${twin}> -P ${script}
    COMMAND ${CMAKE_COMMAND} -E touch ${mark}
    COMMENT "Pairing ${plugin} with its twin")
  target_sources(${plugin} PRIVATE ${mark})
endfunction()
