find_path(PTHREADPOOL_INCLUDE_DIR pthreadpool.h DOC "The folder that holds pthreadpool.h")
find_library(PTHREADPOOL_LIBRARY pthreadpool DOC "The pthreadpool library to test")
if(NOT PTHREADPOOL_INCLUDE_DIR OR NOT PTHREADPOOL_LIBRARY)
  message(STATUS "pthreadpool was not found, so its backend is left out")
  return()
endif()

poolproof_add_backend(pthreadpool SOURCES adapter.c LIBRARIES ${PTHREADPOOL_LIBRARY})
target_include_directories(pthreadpool-backend SYSTEM PRIVATE ${PTHREADPOOL_INCLUDE_DIR})
