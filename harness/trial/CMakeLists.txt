add_library(pp-trial STATIC case.c child.c fault_token.c image.c kept_findings.c kernel_state.c
  leaks.c loaded_files.c restart.c stall.c sweep.c trial.c warm_parent.c warmth.c)
if(POOLPROOF_SANITIZE)
  target_sources(pp-trial PRIVATE sanitizer.c)
  # Its hooks run while a sanitizer starts up or holds its own locks.
  set_source_files_properties(sanitizer.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
endif()
target_link_libraries(pp-trial PUBLIC poolproof-probe pp-explore PRIVATE m)
