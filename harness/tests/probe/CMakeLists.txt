pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)

add_library(pp-probe-fixture STATIC fixture.c)
target_link_libraries(pp-probe-fixture PUBLIC pp-trial pp-unit-main)

foreach(topic crashes leaks sweeps)
  pp_add_unit_test(probe-${topic} SOURCES ${topic}.c LIBRARIES pp-probe-fixture)
endforeach()
target_link_libraries(test-probe-sweeps PRIVATE PkgConfig::HWLOC)
# The tests find functions in stacks by their address, so none may have a cold part elsewhere.
target_compile_options(pp-probe-fixture PUBLIC -O1)

if(POOLPROOF_SANITIZE)
  pp_add_unit_test(probe-sanitizers SOURCES sanitizers.c LIBRARIES pp-probe-fixture)
  string(TOUPPER "SANITIZES_${POOLPROOF_SANITIZE}" sanitizers)
  string(REPLACE "," ";SANITIZES_" sanitizers ${sanitizers})
  target_compile_definitions(test-probe-sanitizers PRIVATE ${sanitizers})
else()
  pp_add_unit_test(probe-heap SOURCES heap.c LIBRARIES pp-probe-fixture)
  pp_add_unit_test(probe-restarts SOURCES restarts.c LIBRARIES pp-probe-fixture m)
endif()
