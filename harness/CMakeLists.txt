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

# A symbol that is bound at its first use would be bound again in every trial.
add_link_options(LINKER:-z,now)

add_subdirectory(text)
add_subdirectory(probe)
add_subdirectory(explore)
add_subdirectory(trial)
add_subdirectory(loader)
add_subdirectory(simulator)
add_subdirectory(driver_tap)
add_subdirectory(lua)
add_subdirectory(runner)
add_subdirectory(cli)
add_subdirectory(backends)
add_subdirectory(mutants)
add_subdirectory(package)
add_library(Poolproof::probe ALIAS poolproof-probe)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
