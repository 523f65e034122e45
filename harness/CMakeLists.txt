# The plug-in interface: all that an adapter needs.
add_library(poolproof-backend INTERFACE)
target_include_directories(poolproof-backend INTERFACE include)
add_library(Poolproof::backend ALIAS poolproof-backend)

# The harness's own code includes by folder, as in "probe/ledger.h".
add_library(pp-harness INTERFACE)
target_include_directories(pp-harness INTERFACE . ${PROJECT_SOURCE_DIR})
target_link_libraries(pp-harness INTERFACE poolproof-backend Threads::Threads)
if(POOLPROOF_SANITIZE)
  target_compile_definitions(pp-harness INTERFACE PP_SANITIZED)
endif()

pp_add_folders(text probe explore trial loader simulator driver_tap lua runner cli backends
  mutants package)
add_library(Poolproof::probe ALIAS poolproof-probe)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
