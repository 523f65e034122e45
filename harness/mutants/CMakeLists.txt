# Each NAME.mutant becomes the backend mutants/NAME.so and its twin, as the target mutant-NAME. Only
# the files that it edits are compiled, unless one is a header; the rest is the reference's objects.
set(output ${PROJECT_BINARY_DIR}/mutants)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${output})
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)

# Gives the C files of TARGET of which EDITED has no copy.
function(pp_unedited_sources target edited result)
  get_target_property(sources ${target} SOURCES)
  get_target_property(folder ${target} SOURCE_DIR)
  list(FILTER sources EXCLUDE REGEX /poolproof-marks/)
  list(TRANSFORM sources PREPEND ${folder}/ REGEX "^[^/]")
  list(TRANSFORM edited REPLACE "^.*/mutants/[a-z0-9-]+/" ${PROJECT_SOURCE_DIR}/)
  list(REMOVE_ITEM sources ${edited})
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# Links EDITED, a list of copies, with what else LIBRARY and the plug-in ADAPTER are made of.
function(pp_add_mutant_plugin target file_name edited library adapter)
  set(objects $<FILTER:$<TARGET_OBJECTS:${adapter}>,EXCLUDE,/poolproof-marks/>)
  foreach(copy ${edited})
    if(copy MATCHES "/harness/backends/reference(/[a-z_]+)\\.c$")
      set(objects $<FILTER:${objects},EXCLUDE,${CMAKE_MATCH_1}[.]c[.]o$>)
    endif()
  endforeach()
  set(headers ${edited})
  list(FILTER headers INCLUDE REGEX "\\.h$")
  if(headers)
    pp_unedited_sources(poolproof-reference "${edited}" library_sources)
    pp_unedited_sources(reference-backend "${edited}" adapter_sources)
    set(objects ${library_sources} ${adapter_sources})
  endif()
  add_library(${target} MODULE EXCLUDE_FROM_ALL ${edited} ${objects})
  # Every file reads an edited header first, and its guard then keeps the original out.
  foreach(header ${headers})
    get_source_file_property(siblings ${header} COMPILE_OPTIONS)
    target_compile_options(${target} PRIVATE "SHELL:-include '${header}'" ${siblings})
  endforeach()
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${file_name})
  target_include_directories(${target} PRIVATE $<TARGET_PROPERTY:${library},INCLUDE_DIRECTORIES>)
  target_compile_definitions(${target} PRIVATE $<TARGET_PROPERTY:${library},COMPILE_DEFINITIONS>)
  # An edit may leave a function or a parameter with no use, or a variable with no value.
  target_compile_options(${target} PRIVATE $<TARGET_PROPERTY:${library},COMPILE_OPTIONS>
    -Wno-unused -Wno-unused-parameter -Wno-error)
  target_link_libraries(${target} PRIVATE Poolproof::backend ${library} ${ARGN})
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
  add_dependencies(${target} ${adapter} mutant-edits)
endfunction()

function(pp_add_mutant name edited)
  pp_add_mutant_plugin(mutant-${name} ${name} "${edited}" poolproof-reference reference-backend)
  if(TARGET reference-twin)
    poolproof_instrumented_library(poolproof-reference instrumented)
    pp_add_mutant_plugin(mutant-${name}-twin ${name}.instrumented "${edited}" ${instrumented}
      reference-twin Poolproof::probe poolproof-reference)
    _poolproof_pair(mutant-${name} mutant-${name}-twin)
  endif()
endfunction()

file(GLOB mutants CONFIGURE_DEPENDS */*.mutant)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${mutants})
foreach(mutant ${mutants})
  get_filename_component(name ${mutant} NAME_WE)
  file(STRINGS ${mutant} paths REGEX "^--- ")
  list(TRANSFORM paths REPLACE "^--- " "")
  set(edited "")
  foreach(path ${paths})
    set(copy ${output}/${name}/${path})
    get_filename_component(folder ${PROJECT_SOURCE_DIR}/${path} DIRECTORY)
    set_source_files_properties(${copy} PROPERTIES GENERATED ON COMPILE_OPTIONS -iquote${folder})
    list(APPEND edited ${copy})
    list(APPEND originals ${PROJECT_SOURCE_DIR}/${path})
  endforeach()
  list(APPEND copies ${edited})
  file(STRINGS ${mutant} needs_cuda REGEX "^needs: CUDA$")
  if((TARGET pp-cuda-headers OR NOT needs_cuda)
      AND (TARGET PkgConfig::LEVEL_ZERO OR NOT reference/device/level_zero.c IN_LIST paths))
    pp_add_mutant(${name} "${edited}")
    string(APPEND buildable "${name}\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT ${output}/buildable.txt CONTENT "${buildable}")

# Part of every full build, so that a change to the reference cannot orphan an edit unnoticed.
list(REMOVE_DUPLICATES originals)
add_custom_command(OUTPUT edits.stamp BYPRODUCTS ${copies}
  COMMAND ${CMAKE_COMMAND} -DMUTANTS=${CMAKE_CURRENT_SOURCE_DIR} -DSOURCE=${PROJECT_SOURCE_DIR}
    -DOUTPUT=${output} -P ${CMAKE_CURRENT_SOURCE_DIR}/ApplyEdits.cmake
  COMMAND ${CMAKE_COMMAND} -E touch edits.stamp
  DEPENDS ApplyEdits.cmake ${mutants} ${originals}
  COMMENT "Applying the mutants' edits" VERBATIM)
add_custom_target(mutant-edits ALL DEPENDS edits.stamp)
