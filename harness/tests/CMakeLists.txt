find_program(BATS bats REQUIRED)

# pp_add_bats_tests(file... [SLOW]) registers end-to-end tests. They find the build through
# POOLPROOF_BUILD. SLOW ones run only in `scripts/test --all`.
function(pp_add_bats_tests)
  cmake_parse_arguments(PARSE_ARGV 0 arg "SLOW" "" "")
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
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
pp_add_folders(probe verdicts explore lua runner reports simulator thread_pool cache stream_pool
  event_pool suite loader vendors install mutants nightly)
