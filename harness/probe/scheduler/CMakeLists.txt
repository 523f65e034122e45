if(POOLPROOF_SANITIZE)
  target_sources(poolproof-probe PRIVATE no_scheduler.c)
  set_source_files_properties(no_scheduler.c TARGET_DIRECTORY poolproof-probe
    PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
else()
  # Each file uses only those before it.
  set(sources
    spin.c run_state.c kernel_view.c held_locks.c site.c switch_trace.c        # state
    deadlock.c virtual_time.c watchdog.c                                       # mechanism
    reads_from.c strategy.c decision.c wait_queue.c turn.c                     # policy
    pinning.c lifecycle.c schedule.c)                                          # the ways in
  target_sources(poolproof-probe PRIVATE ${sources})
  set_source_files_properties(${sources} TARGET_DIRECTORY poolproof-probe
    PROPERTIES COMPILE_OPTIONS -fvisibility=hidden)
endif()
