find_program(BATS bats REQUIRED)

# pp_add_bats_tests(file... [SLOW]) registers end-to-end tests. They find the build through
# POOLPROOF_BUILD. SLOW ones run only in `scripts/test --all`.
function(pp_add_bats_tests)
  cmake_parse_arguments(PARSE_ARGV 0 arg "SLOW" "" "")
  get_filename_component(folder ${CMAKE_CURRENT_BINARY_DIR} NAME)
  foreach(file ${arg_UNPARSED_ARGUMENTS})
    get_filename_component(name ${file} NAME_WE)
    add_test(NAME ${folder}/${name} COMMAND ${BATS} --print-output-on-failure
      ${CMAKE_CURRENT_SOURCE_DIR}/${file})
    set_tests_properties(${folder}/${name} PROPERTIES TIMEOUT 600
      LABELS "$<IF:$<BOOL:${arg_SLOW}>,slow,end-to-end>"
      ENVIRONMENT POOLPROOF_BUILD=${PROJECT_BINARY_DIR})
  endforeach()
endfunction()

# Plug-ins and programs that exist for the tests stay out of bin/ and lib/.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_subdirectory(probe)
add_subdirectory(verdicts)
add_subdirectory(explore)
add_subdirectory(lua)
add_subdirectory(model)
add_subdirectory(runner)
add_subdirectory(reports)
add_subdirectory(simulator)
file(STRINGS ../components/list.txt components)
foreach(name ${components})
  add_subdirectory(../components/${name}/tests ${name})
endforeach()
add_subdirectory(suite)
add_subdirectory(guides)
add_subdirectory(loader)
add_subdirectory(designs)
add_subdirectory(compatibility)
add_subdirectory(vendors)
add_subdirectory(install)
add_subdirectory(properties)
add_subdirectory(mutants)
add_subdirectory(nightly)
add_subdirectory(bench)
