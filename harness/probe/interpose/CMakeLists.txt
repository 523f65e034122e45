set(always c11.c machine_fault.c real.c signals.c threads.c)
target_sources(poolproof-probe PRIVATE ${always})
# C11's threads are built on these, and must pass through a sanitizer's versions like any others.
foreach(name pthread_create pthread_join pthread_detach)
  target_link_options(poolproof-probe PRIVATE LINKER:--export-dynamic-symbol=${name})
endforeach()
if(POOLPROOF_SANITIZE)
  # The sanitizers call these before they have set up the process or the thread.
  set_source_files_properties(${always} TARGET_DIRECTORY poolproof-probe
    PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
else()
  target_sources(poolproof-probe PRIVATE
    children.c clock.c condition.c futex.c interruption.c mutex.c once.c poll.c processors.c
    rwlock.c semaphore.c signal_claims.c timers.c transfer.c)
endif()
