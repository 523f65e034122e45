poolproof_add_backend(quirky SOURCES quirky.c)
poolproof_add_backend(standard-library SOURCES standard_library.cpp)

# The verdicts on heap blocks need the probe's own allocator.
if(NOT POOLPROOF_SANITIZE)
  pp_add_bats_tests(allocators.bats growth.bats keys.bats machine.bats mappings.bats
    persistent.bats plain.bats shared_memory.bats signals.bats sweeps.bats warm.bats)
endif()
