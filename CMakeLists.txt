cmake_minimum_required(VERSION 3.22)
project(Poolproof VERSION 0.2.0 LANGUAGES C CXX)

option(POOLPROOF_WERROR "Treat compiler warnings as errors" OFF)
set(POOLPROOF_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wundef
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
  "$<$<BOOL:${POOLPROOF_WERROR}>:-Werror>")
if(POOLPROOF_SANITIZE)
  add_compile_options(-fsanitize=${POOLPROOF_SANITIZE} -fno-sanitize-recover=all
    -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${POOLPROOF_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

option(POOLPROOF_LEVEL_ZERO "Build the Level Zero parts if its loader is found" ON)
if(POOLPROOF_LEVEL_ZERO)
  pkg_check_modules(LEVEL_ZERO QUIET IMPORTED_TARGET GLOBAL libze_loader)
endif()
if(NOT TARGET PkgConfig::LEVEL_ZERO)
  message(STATUS "Building without Level Zero: no libze_loader.pc, or POOLPROOF_LEVEL_ZERO is off")
endif()

include(CTest)
if(BUILD_TESTING)
  pkg_check_modules(CUNIT QUIET IMPORTED_TARGET cunit)
  find_program(BATS bats)
  if(NOT (CUNIT_FOUND AND BATS AND TARGET PkgConfig::LEVEL_ZERO))
    message(STATUS "Building without the tests, which need CUnit, Bats and Level Zero")
    set(BUILD_TESTING OFF)
  endif()
endif()

add_subdirectory(reference)
add_subdirectory(reports)
add_subdirectory(harness)
