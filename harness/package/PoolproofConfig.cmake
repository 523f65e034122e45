# find_package(Poolproof) gives:
#
#   poolproof_add_backend()   builds an adapter and its instrumented twin
#   Poolproof::poolproof      the program
#   Poolproof::backend        backend.h
#   Poolproof::probe          what an instrumented program links in place of -fsanitize=thread
#   Poolproof::reference      the reference library, with COMPONENTS reference; that needs the
#                             development files of hwloc and, if it was built with that, Level Zero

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
  file(STRINGS ${Poolproof_PREFIX}/lib/pkgconfig/poolproof-reference.pc Poolproof_REQUIRES
    REGEX "^Requires: ")
  string(REGEX MATCHALL "[^ ]+" Poolproof_REQUIRES "${Poolproof_REQUIRES}")
  list(POP_FRONT Poolproof_REQUIRES)
  pkg_check_modules(Poolproof_NEEDS QUIET IMPORTED_TARGET ${Poolproof_REQUIRES})
  if(NOT Poolproof_NEEDS_FOUND)
    set(Poolproof_FOUND FALSE)
    set(Poolproof_NOT_FOUND_MESSAGE "The reference library needs the .pc files of ${Poolproof_REQUIRES}")
    return()
  endif()
  add_library(Poolproof::reference STATIC IMPORTED)
  set_target_properties(Poolproof::reference PROPERTIES
    IMPORTED_LOCATION ${Poolproof_PREFIX}/lib/libpoolproof-reference.a)
  target_link_libraries(Poolproof::reference INTERFACE
    Poolproof::backend PkgConfig::Poolproof_NEEDS Threads::Threads ${CMAKE_DL_LIBS})
endif()
