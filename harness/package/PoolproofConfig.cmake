# find_package(Poolproof) gives:
#
#   poolproof_add_backend()   builds an adapter and its instrumented twin
#   Poolproof::poolproof      the program
#   Poolproof::backend        backend.h
#   Poolproof::probe          what an instrumented program links in place of -fsanitize=thread
#   Poolproof::reference      the reference library, with COMPONENTS reference; that needs the
#                             development files of hwloc and the Level Zero loader

get_filename_component(Poolproof_PREFIX ${CMAKE_CURRENT_LIST_DIR}/../../.. REALPATH)

if(NOT TARGET Poolproof::backend)
  add_executable(Poolproof::poolproof IMPORTED)
  set_target_properties(Poolproof::poolproof PROPERTIES
    IMPORTED_LOCATION ${Poolproof_PREFIX}/bin/poolproof)
  add_library(Poolproof::backend INTERFACE IMPORTED)
  target_include_directories(Poolproof::backend INTERFACE ${Poolproof_PREFIX}/include)
  add_library(Poolproof::probe SHARED IMPORTED)
  set_target_properties(Poolproof::probe PROPERTIES
    IMPORTED_LOCATION ${Poolproof_PREFIX}/lib/libpoolproof-probe.so)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/PoolproofBackend.cmake)

if(reference IN_LIST Poolproof_FIND_COMPONENTS AND NOT TARGET Poolproof::reference)
  include(CMakeFindDependencyMacro)
  find_dependency(Threads)
  find_dependency(PkgConfig)
  pkg_check_modules(Poolproof_NEEDS QUIET IMPORTED_TARGET hwloc libze_loader)
  if(NOT Poolproof_NEEDS_FOUND)
    set(Poolproof_FOUND FALSE)
    set(Poolproof_NOT_FOUND_MESSAGE "The reference library needs hwloc.pc and libze_loader.pc")
    return()
  endif()
  add_library(Poolproof::reference STATIC IMPORTED)
  set_target_properties(Poolproof::reference PROPERTIES
    IMPORTED_LOCATION ${Poolproof_PREFIX}/lib/libpoolproof-reference.a)
  target_link_libraries(Poolproof::reference INTERFACE
    Poolproof::backend PkgConfig::Poolproof_NEEDS Threads::Threads ${CMAKE_DL_LIBS})
endif()
