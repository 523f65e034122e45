add_library(pp-unit-main STATIC unit_main.c)
target_include_directories(pp-unit-main PUBLIC .)
target_link_libraries(pp-unit-main PUBLIC PkgConfig::CUNIT)

# pp_add_unit_test(NAME SOURCES file... [LIBRARIES target...]) builds one CUnit program.
function(pp_add_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(test-${name} ${arg_SOURCES})
  target_link_libraries(test-${name} PRIVATE pp-unit-main ${arg_LIBRARIES})
  set_target_properties(test-${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND test-${name})
  set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 120)
endfunction()

add_subdirectory(thread_pool)
add_subdirectory(session)
add_subdirectory(cache)
