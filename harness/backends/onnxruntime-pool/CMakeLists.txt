pp_vendor_root(onnxruntime-pool)
if(NOT root)
  return()
endif()
pp_vendor_header(headers core/platform/EigenNonBlockingThreadPool.h include/onnxruntime)
find_path(eigen unsupported/Eigen/CXX11/ThreadPool PATH_SUFFIXES eigen3 NO_CACHE REQUIRED)
find_path(abseil absl/container/inlined_vector.h NO_CACHE REQUIRED)
# The library's own build writes this, to say which warnings its compiler has.
file(CONFIGURE OUTPUT onnxruntime_config.h CONTENT "")

add_library(pp-onnxruntime-pool INTERFACE IMPORTED)
target_include_directories(pp-onnxruntime-pool INTERFACE
  ${headers} ${eigen} ${abseil} ${CMAKE_CURRENT_BINARY_DIR})
# As in a release. A minimal build differs only in having no profiler, which is not in the header.
target_compile_definitions(pp-onnxruntime-pool INTERFACE
  ORT_ENABLE_SESSION_THREADPOOL_CALLBACKS ORT_MINIMAL_BUILD NDEBUG)

poolproof_add_backend(onnxruntime-pool SOURCES adapter.cpp LIBRARIES pp-onnxruntime-pool)
pp_add_fault_programs(onnxruntime-pool pp-onnxruntime-pool)
if(BUILD_TESTING AND NOT POOLPROOF_SANITIZE)
  target_compile_options(onnxruntime-pool-race PRIVATE -fsanitize=thread)
  target_link_options(onnxruntime-pool-race PRIVATE -fsanitize=thread)
endif()
