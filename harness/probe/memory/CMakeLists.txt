# Each file uses only those before it.
set(sources
  spares.c vector_clock.c call_path.c shadow.c order.c              # state
  race_report.c races.c atomics.c                                   # mechanism
  plain_hooks.c atomic_hooks.c annotations.c string_calls.c         # the ways in
  member_calls.c unseen_calls.c loaded_code.c call_hooks.c harness_hooks.c)
target_sources(poolproof-probe PRIVATE ${sources})
set_source_files_properties(${sources} TARGET_DIRECTORY poolproof-probe
  PROPERTIES COMPILE_OPTIONS -fvisibility=hidden)
