# The supervisor, which never links the probe, removes what a killed worker has left.
add_library(pp-shm-list STATIC shm_list.c)
set_target_properties(pp-shm-list PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(pp-shm-list PUBLIC pp-harness)

add_library(poolproof-probe SHARED
  arena.c cheap_forks.c coverage.c crash.c descriptor.c descriptor_calls.c exemptions.c fault.c
  ending.c finding.c
  jitter.c kernel.c ledger.c ledger_notes.c ledger_site.c lock.c mapping.c module.c owner.c
  shm_watch.c shortfall.c signal_stack.c stack.c thread_stacks.c)
if(NOT POOLPROOF_SANITIZE)
  target_sources(poolproof-probe PRIVATE heap.c heap_proof.c libc_heap.c quarantine.c)
  add_subdirectory(allocators)
  add_subdirectory(memory)
  add_subdirectory(binary)
else()
  # A new thread takes its owner and signal stack before the sanitizer has set it up.
  set_source_files_properties(owner.c signal_stack.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
endif()
target_link_libraries(poolproof-probe PUBLIC pp-harness PRIVATE pp-shm-list ${CMAKE_DL_LIBS})

# The probe runs inside malloc and signal handlers, where it must not enter the dynamic loader to
# bind a symbol or find a thread-local variable.
target_compile_options(poolproof-probe PRIVATE -ftls-model=initial-exec -fno-semantic-interposition)
target_link_options(poolproof-probe PRIVATE LINKER:-z,now LINKER:-Bsymbolic-functions)

# Each trial copies every page that it writes, so the small variables are put side by side.
target_compile_options(poolproof-probe PRIVATE -fdata-sections)
target_link_options(poolproof-probe PRIVATE LINKER:--sort-section=alignment)

add_subdirectory(interpose)
add_subdirectory(scheduler)
add_subdirectory(machine)
add_subdirectory(program)
