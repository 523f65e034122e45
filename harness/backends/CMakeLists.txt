include(PoolproofBackend.cmake)
include(Vendors.cmake)

# `--backend NAME` looks here for NAME.so.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/poolproof/backends)
add_subdirectory(reference)
add_subdirectory(pthreadpool)
add_subdirectory(tbb)
add_subdirectory(onnxruntime)
add_subdirectory(unified-runtime)
add_subdirectory(cccl)
add_subdirectory(onnxruntime-pool)
add_subdirectory(eigen)
add_subdirectory(openmp)
