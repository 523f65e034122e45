add_library(poolproof-probe SHARED
  arena.c crash.c descriptor.c descriptor_calls.c exemptions.c fault.c finding.c kernel.c ledger.c
  ledger_notes.c ledger_site.c lock.c module.c owner.c signal_stack.c stack.c thread_stacks.c warm.c)
if(NOT POOLPROOF_SANITIZE)
  target_sources(poolproof-probe PRIVATE heap.c quarantine.c)
else()
  # A new thread takes its owner and signal stack before the sanitizer has set it up.
  set_source_files_properties(owner.c signal_stack.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
endif()
target_link_libraries(poolproof-probe PUBLIC pp-harness PRIVATE ${CMAKE_DL_LIBS})

# The probe runs inside malloc and signal handlers, where it must not enter the dynamic loader to
# bind a symbol or find a thread-local variable.
target_compile_options(poolproof-probe PRIVATE -ftls-model=initial-exec -fno-semantic-interposition)
target_link_options(poolproof-probe PRIVATE LINKER:-z,now LINKER:-Bsymbolic-functions)

add_subdirectory(interpose)
add_subdirectory(scheduler)
