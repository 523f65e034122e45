if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Each file uses only those before it.
  set(sources
    instruction.c functions.c footprint.c patches.c        # mechanism
    mixed_code.c course.c ticker.c
    spin_wait.c                                            # policy
    inline_calls.c spins.c)                                # the ways in
else()
  set(sources other_processors.c)
endif()
target_sources(poolproof-probe PRIVATE ${sources})
set_source_files_properties(${sources} TARGET_DIRECTORY poolproof-probe
  PROPERTIES COMPILE_OPTIONS -fvisibility=hidden)
