include(PoolproofBackend.cmake)
include(Vendors.cmake)

# `--backend NAME` looks here for NAME.so.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/poolproof/backends)
# gcc warns that ThreadSanitizer ignores the fences in vendors' headers.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-tsan>)
add_subdirectory(reference)
add_subdirectory(pthreadpool)
add_subdirectory(tbb)
add_subdirectory(onnxruntime)
add_subdirectory(unified-runtime)
add_subdirectory(cccl)
add_subdirectory(pytorch)
add_subdirectory(onnxruntime-pool)
add_subdirectory(eigen)
add_subdirectory(openmp)
