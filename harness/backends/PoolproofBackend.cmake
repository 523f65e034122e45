# poolproof_add_backend(NAME SOURCES file... [LIBRARIES target...] [INSTRUMENT target...])
#
# Builds the plug-in NAME.so as the target NAME-backend. INSTRUMENT names static libraries of this
# build that hold the code under test; they are linked like LIBRARIES.
#
# Beside it goes the twin NAME.instrumented.so, as the target NAME-twin, which explored
# cases use. It is SOURCES and the INSTRUMENT libraries' sources, compiled so that the scheduler sees
# their memory accesses. It takes whatever either target is given later, too.
function(poolproof_add_backend name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;INSTRUMENT")
  add_library(${name}-backend MODULE ${arg_SOURCES})
  target_link_libraries(${name}-backend PRIVATE Poolproof::backend ${arg_INSTRUMENT} ${arg_LIBRARIES})
  target_link_options(${name}-backend PRIVATE LINKER:--exclude-libs,ALL)
  _poolproof_name_plugin(${name}-backend ${name})
  # A sanitizer build has no scheduler.
  if(POOLPROOF_SANITIZE)
    return()
  endif()

  add_library(${name}-twin MODULE)
  _poolproof_name_plugin(${name}-twin ${name}.instrumented)
  _poolproof_instrument(${name}-twin ${name}-backend)
  foreach(library ${arg_INSTRUMENT})
    poolproof_instrumented_library(${library} twin)
    target_link_libraries(${name}-twin PRIVATE ${twin})
  endforeach()
  # The plain libraries come last, for what they depend on: their twins have defined all the rest.
  target_link_libraries(${name}-twin PRIVATE Poolproof::probe
    $<TARGET_GENEX_EVAL:${name}-backend,$<TARGET_PROPERTY:${name}-backend,LINK_LIBRARIES>>)
  target_link_options(${name}-twin PRIVATE $<TARGET_PROPERTY:${name}-backend,LINK_OPTIONS>)
  target_link_directories(${name}-twin PRIVATE
    $<TARGET_PROPERTY:${name}-backend,LINK_DIRECTORIES>)
  add_dependencies(${name}-backend ${name}-twin)
endfunction()

# Sets RESULT to the name of LIBRARY's instrumented twin, a static library that all backends share.
# So a backend that replaces one of the library's files, by listing its own in SOURCES, compiles
# only that file.
function(poolproof_instrumented_library library result)
  set(twin ${library}-instrumented-library)
  if(NOT TARGET ${twin})
    add_library(${twin} STATIC EXCLUDE_FROM_ALL)
    set_target_properties(${twin} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    _poolproof_instrument(${twin} ${library})
  endif()
  set(${result} ${twin} PARENT_SCOPE)
endfunction()

function(_poolproof_name_plugin target file_name)
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME ${file_name} C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
endfunction()

# Has TWIN compile what ORIGINAL does, in the same way but instrumented. These are generator
# expressions because ORIGINAL may not be complete yet.
function(_poolproof_instrument twin original)
  get_target_property(folder ${original} SOURCE_DIR)
  set(sources $<TARGET_GENEX_EVAL:${original},$<TARGET_PROPERTY:${original},SOURCES>>)
  target_sources(${twin} PRIVATE $<PATH:ABSOLUTE_PATH,${sources},${folder}>)
  target_include_directories(${twin} PRIVATE $<TARGET_PROPERTY:${original},INCLUDE_DIRECTORIES>)
  target_compile_definitions(${twin} PRIVATE $<TARGET_PROPERTY:${original},COMPILE_DEFINITIONS>)
  target_compile_features(${twin} PRIVATE $<TARGET_PROPERTY:${original},COMPILE_FEATURES>)
  # gcc warns that ThreadSanitizer ignores fences, which is no concern of the scheduler's.
  target_compile_options(${twin} PRIVATE $<TARGET_PROPERTY:${original},COMPILE_OPTIONS>
    -fsanitize=thread $<$<OR:$<COMPILE_LANG_AND_ID:C,GNU>,$<COMPILE_LANG_AND_ID:CXX,GNU>>:-Wno-tsan>)
  foreach(property C_STANDARD CXX_STANDARD)
    get_target_property(value ${original} ${property})
    if(value)
      set_target_properties(${twin} PROPERTIES ${property} ${value})
    endif()
  endforeach()
  set_target_properties(${twin} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()
