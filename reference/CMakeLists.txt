# Each folder adds its sources to this one library.
add_library(poolproof-reference STATIC status.c)
target_include_directories(poolproof-reference PUBLIC include PRIVATE .)
target_link_libraries(poolproof-reference PUBLIC Threads::Threads)

# Intel's cores from Skylake to Cascade Lake decode a jump again each time if it crosses a multiple
# of 32 bytes, which slows a cache hit by up to a fifth. The first spelling is clang's.
include(CheckCCompilerFlag)
check_c_compiler_flag(-mbranches-within-32B-boundaries PP_COMPILER_ALIGNS_BRANCHES)
check_c_compiler_flag(-Wa,-mbranches-within-32B-boundaries PP_ASSEMBLER_ALIGNS_BRANCHES)
if(PP_COMPILER_ALIGNS_BRANCHES)
  set(PP_ALIGN_BRANCHES -mbranches-within-32B-boundaries)
elseif(PP_ASSEMBLER_ALIGNS_BRANCHES)
  set(PP_ALIGN_BRANCHES -Wa,-mbranches-within-32B-boundaries)
endif()
target_compile_options(poolproof-reference PRIVATE ${PP_ALIGN_BRANCHES})

add_subdirectory(thread_pool)
add_subdirectory(session)
add_subdirectory(cache)
add_subdirectory(device)
add_subdirectory(stream_pool)
add_subdirectory(event_pool)
if(BUILD_TESTING)
  add_subdirectory(tests)
  if(NOT POOLPROOF_SANITIZE)
    add_subdirectory(bench)
  endif()
endif()
