if(POOLPROOF_SANITIZE)
  target_sources(poolproof-probe PRIVATE absent.c)
  set_source_files_properties(absent.c TARGET_DIRECTORY poolproof-probe
    PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
else()
  target_sources(poolproof-probe PRIVATE
    deadlock.c holds.c instrumentation.c lifecycle.c pinning.c queue.c schedule.c script.c server.c
    sharing.c spin.c strategy.c trace.c turn.c virtual_time.c watchdog.c)
endif()
