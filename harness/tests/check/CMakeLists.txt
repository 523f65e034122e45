# A sanitizer build has no scheduler.
if(POOLPROOF_SANITIZE)
  return()
endif()

# Optimised, the functions that leak would leave no frame to name.
add_executable(subjects subjects.c)
target_compile_options(subjects PRIVATE -g -O0 -U_FORTIFY_SOURCE)
target_link_libraries(subjects PRIVATE Threads::Threads)

pp_add_bats_tests(ctest.bats gtest.bats programs.bats)
