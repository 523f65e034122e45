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

# No two of the library's own headers give one name two meanings.
file(GLOB headers CONFIGURE_DEPENDS ../*.h ../*/*.h ../include/*/*.h)
list(FILTER headers EXCLUDE REGEX "/[.][.]/(bench|tests)/")
if(NOT TARGET pp-cuda-headers)
  list(FILTER headers EXCLUDE REGEX "/cuda_[a-z]+[.]h$")
endif()
list(TRANSFORM headers REPLACE ".+" "#include \"\\0\"\n")
string(CONCAT includes ${headers})
file(CONFIGURE OUTPUT headers.c CONTENT "${includes}")
add_library(reference-headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/headers.c)
target_include_directories(reference-headers PRIVATE ..)
target_link_libraries(reference-headers PRIVATE poolproof-reference PkgConfig::HWLOC
  $<TARGET_NAME_IF_EXISTS:pp-cuda-headers>)
