# What the adapters of vendors' libraries share.

# pp_vendor_root(NAME) sets `root` to the folder that holds the library: POOLPROOF_<NAME>_ROOT, or
# else where scripts/vendors has put it. With neither it is empty.
function(pp_vendor_root name)
  string(MAKE_C_IDENTIFIER POOLPROOF_${name}_ROOT option)
  string(TOUPPER ${option} option)
  set(${option} "" CACHE PATH "A build of ${name} to test, in place of the one from scripts/vendors")
  file(GLOB installed CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/.tools/${name}/.installed)
  if(${option} AND NOT IS_DIRECTORY "${${option}}")
    message(FATAL_ERROR "${option} is ${${option}}, which is not a folder")
  elseif(${option})
    set(root ${${option}} PARENT_SCOPE)
  elseif(installed)
    set(root ${PROJECT_SOURCE_DIR}/.tools/${name} PARENT_SCOPE)
  else()
    set(root "" PARENT_SCOPE)
  endif()
endfunction()

# pp_vendor_header(VARIABLE HEADER [FOLDER...]) finds the folder that holds a header, among those
# named below `root`. Nothing is cached and nowhere else is searched, so the library that is tested
# is always the one that was asked for.
function(pp_vendor_header variable header)
  find_path(vendor_file ${header} PATHS ${root} PATH_SUFFIXES include ${ARGN} NO_DEFAULT_PATH NO_CACHE)
  if(NOT vendor_file)
    message(FATAL_ERROR "There is no ${header} under ${root}")
  endif()
  set(${variable} ${vendor_file} PARENT_SCOPE)
endfunction()

# pp_vendor_library(VARIABLE NAME) does the same for a shared library.
function(pp_vendor_library variable name)
  find_library(vendor_file ${name} PATHS ${root} PATH_SUFFIXES lib lib64 lib/${CMAKE_LIBRARY_ARCHITECTURE}
    NO_DEFAULT_PATH NO_CACHE)
  if(NOT vendor_file)
    message(FATAL_ERROR "There is no library ${name} under ${root}")
  endif()
  set(${variable} ${vendor_file} PARENT_SCOPE)
endfunction()

# pp_add_fault_programs(NAME LIBRARY...) builds each file in faults/ as tests/faults/NAME/FILE. They
# show a library's faults with no part of the harness.
function(pp_add_fault_programs name)
  if(NOT BUILD_TESTING)
    return()
  endif()
  file(GLOB sources CONFIGURE_DEPENDS faults/*.c faults/*.cpp)
  foreach(source ${sources})
    get_filename_component(program ${source} NAME_WE)
    add_executable(${name}-${program} ${source})
    target_link_libraries(${name}-${program} PRIVATE ${ARGN} Threads::Threads ${CMAKE_DL_LIBS})
    set_target_properties(${name}-${program} PROPERTIES OUTPUT_NAME ${program} ENABLE_EXPORTS ON
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/faults/${name})
  endforeach()
endfunction()
