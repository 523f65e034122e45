pp_vendor_root(eigen)
if(NOT root)
  return()
elseif(NOT POOLPROOF_EIGEN_ROOT)
  set(root /usr) # scripts/vendors installs Debian's package
endif()
pp_vendor_header(headers unsupported/Eigen/CXX11/ThreadPool include/eigen3)

add_library(pp-eigen INTERFACE IMPORTED)
target_include_directories(pp-eigen INTERFACE ${headers})
# NDEBUG, so that a fault shows in the same way in every build.
target_compile_definitions(pp-eigen INTERFACE EIGEN_USE_THREADS NDEBUG)

poolproof_add_backend(eigen SOURCES adapter.cpp LIBRARIES pp-eigen)
pp_add_fault_programs(eigen pp-eigen)
