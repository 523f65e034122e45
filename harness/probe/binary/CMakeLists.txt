if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(sources inline_calls.c)
else()
  set(sources other_processors.c)
endif()
target_sources(poolproof-probe PRIVATE ${sources})
set_source_files_properties(${sources} TARGET_DIRECTORY poolproof-probe
  PROPERTIES COMPILE_OPTIONS -fvisibility=hidden)
