target_sources(poolproof-probe PRIVATE absent.c)
set_source_files_properties(absent.c TARGET_DIRECTORY poolproof-probe
  PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
