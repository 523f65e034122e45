# The probe's side of `poolproof check`. Each file uses only those before it.
target_sources(poolproof-probe PRIVATE changes.c thread_areas.c)
if(NOT POOLPROOF_SANITIZE)
  target_sources(poolproof-probe PRIVATE authorship.c census.c still.c lost.c role.c fork_server.c)
  set_source_files_properties(authorship.c census.c still.c role.c fork_server.c
    TARGET_DIRECTORY poolproof-probe PROPERTIES COMPILE_OPTIONS -fvisibility=hidden)
endif()
